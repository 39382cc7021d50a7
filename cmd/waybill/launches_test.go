package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/waybill-dev/waybill/internal/base/testkit"
)

func TestLaunches(t *testing.T) { testscript.Run(t, withRegistries("testdata/launches")) }

// TestHolds needs no host. The package holding runs the real ones.
func TestHolds(t *testing.T) {
	params := withRegistries("testdata/hold")
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("MARKET", filepath.Join(testkit.Checkout(), "cmd/waybill/testdata/hold/market.sh"))
		return setUp(env)
	}
	testscript.Run(t, params)
}

// withRegistries is for scripts whose folder "registry" is served as one, and "index" as a Python index.
func withRegistries(dir string) testscript.Params {
	params := scriptParams(dir)
	setUp := params.Setup
	params.Setup = func(env *testscript.Env) error {
		server := httptest.NewServer(testkit.FolderRegistry(filepath.Join(env.WorkDir, "registry")))
		env.Defer(server.Close)
		index := httptest.NewServer(testkit.WheelIndex(filepath.Join(env.WorkDir, "index")))
		env.Defer(index.Close)
		err := setUp(env)
		env.Vars = append(env.Vars, "UV_DEFAULT_INDEX="+index.URL, "PIP_INDEX_URL="+index.URL, "UV_PYTHON=3.12", "UV_HTTP_RETRIES=0")
		env.Setenv("UV_OFFLINE", "0")
		env.Vars = append(env.Vars, "npm_config_registry="+server.URL, "npm_config_fetch_retries=0")
		env.Setenv("npm_config_offline", "false")
		return err
	}
	return params
}

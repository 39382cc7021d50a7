package testkit

import (
	"archive/tar"
	"bytes"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// FolderRegistry is an npm registry that publishes each folder NAME/VERSION. In one, stated.json adds to what the registry says of the release,
// and a file called "lie", "cut" or "stall" spoils its tarball.
type FolderRegistry string

func (dir FolderRegistry) tarball(release string) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	files, _ := filepath.Glob(filepath.Join(string(dir), release, "*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		_ = w.WriteHeader(&tar.Header{Name: "package/" + filepath.Base(file), Size: int64(len(data)), Mode: 0o644})
		_, _ = w.Write(data)
	}
	_ = w.Close()
	return packed.Bytes()
}

func (dir FolderRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if release, isTarball := strings.CutSuffix(r.URL.Path, ".tar"); isTarball {
		data := dir.tarball(release)
		if _, err := os.Stat(filepath.Join(string(dir), release, "lie")); err == nil {
			data = dir.tarball("nothing")
		} else if _, err := os.Stat(filepath.Join(string(dir), release, "cut")); err == nil {
			w.Header().Set("Content-Length", "99999")
		} else if _, err := os.Stat(filepath.Join(string(dir), release, "stall")); err == nil {
			_, _ = w.Write(data[:len(data)/2])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
		_, _ = w.Write(data)
		return
	}
	folders, err := os.ReadDir(filepath.Join(string(dir), r.URL.Path))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	versions := map[string]any{}
	for _, folder := range folders {
		release, stated := r.URL.Path+"/"+folder.Name(), map[string]any{}
		for _, file := range []string{"package.json", "stated.json"} {
			data, _ := os.ReadFile(filepath.Join(string(dir), release, file))
			_ = json.Unmarshal(data, &stated)
		}
		if stated["hasInstallScript"] = stated["scripts"] != nil; strings.Contains(r.Header.Get("Accept"), "install-v1") {
			delete(stated, "scripts")
		}
		sum := sha512.Sum512(dir.tarball(release))
		stated["dist"] = map[string]string{"tarball": "http://" + r.Host + release + ".tar", "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		versions[folder.Name()] = stated
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"name": r.URL.Path[1:], "versions": versions, "dist-tags": map[string]string{"latest": folders[len(folders)-1].Name()}})
}

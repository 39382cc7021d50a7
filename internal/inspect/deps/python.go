package deps

import (
	"context"
	"errors"
	"io"
	"path"
	"runtime"
	"slices"

	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/inspect/deps/wheels"
	"github.com/waybill-dev/waybill/internal/source"
)

// index is a Python index as one call of Fill asks it.
type index struct {
	*fetch
	*source.Index
}

func (f *fetch) index(tool snapshot.PythonTool) (index, error) {
	found := f.indexes.Get(tool.ForPip, func() outcome[*source.Index] {
		x, err := source.NewIndex(f.ctx, f.quiet, tool.ForPip)
		return outcome[*source.Index]{x, err}
	})
	return index{f, found.value}, found.err
}

func (x index) Ahead(work func()) { x.ahead(work) }

func (x index) Distributions(name string) ([]*source.Distribution, error) {
	found := x.listings.Get(listing{x.Index, name}, func() outcome[[]*source.Distribution] {
		return ask(x.fetch, func() ([]*source.Distribution, error) { return x.Index.Distributions(x.ctx, name) })
	})
	return found.value, found.err
}

func (x index) Wheel(file *source.Distribution) (*snapshot.Snapshot, error) {
	return x.unpacked([3]string{file.Filename, "", file.Integrity()}, func() (*snapshot.Snapshot, error) { return x.Index.Wheel(x.ctx, file) })
}

// picked returns the file of a wheel that was picked earlier.
func (x index) picked(pkg *snapshot.Fetched) (*source.Distribution, error) {
	files, err := x.Distributions(pkg.Name)
	if i := slices.IndexFunc(files, func(file *source.Distribution) bool { return file.Integrity() == pkg.Integrity }); i >= 0 {
		return files[i], nil
	}
	return nil, errors.Join(err, source.ErrNotFound)
}

// recorded returns what such a wheel installs.
func (x index) recorded(pkg *snapshot.Fetched) (*snapshot.Snapshot, error) {
	file, err := x.picked(pkg)
	if err != nil {
		return nil, err
	}
	wheel, err := x.Wheel(file)
	if err != nil {
		return nil, err
	}
	return wheels.Installed(wheel), nil
}

// Wheel returns one of a tool's wheels as its index publishes it, under its file's name.
func (f *Fetcher) Wheel(ctx context.Context, tool snapshot.PythonTool, pkg *snapshot.Fetched) (*snapshot.Entry, error) {
	x, err := (&fetch{Fetcher: f, ctx: ctx}).index(tool)
	if err != nil {
		return nil, err
	}
	file, err := x.picked(pkg)
	if err != nil {
		return nil, err
	}
	wheel, size, err := x.Download(ctx, file)
	if err != nil {
		return nil, err
	}
	defer wheel.Close()
	data, err := io.ReadAll(io.NewSectionReader(wheel, 0, size))
	return snapshot.NewFile(path.Base(file.Filename), data), err
}

type listing struct {
	*source.Index
	name string
}

func (f *fetch) fillTool(tree *snapshot.Tree, tool snapshot.PythonTool) error {
	x, err := f.index(tool)
	if err != nil {
		return err
	}
	python := f.pythons.Get(tool.Python, func() outcome[string] {
		version, err := source.PythonVersion(f.ctx, tool.Python)
		return outcome[string]{version, err}
	})
	if python.err != nil {
		return python.err
	}
	packages, err := wheels.Resolve(x, wheels.Platform{Python: python.value, OS: runtime.GOOS, Arch: runtime.GOARCH}, tool.Requirements)
	for _, p := range packages {
		pkg := &snapshot.Fetched{Dir: path.Join(tree.Site(), p.Name), Name: p.Name, Version: p.Version, Integrity: p.Integrity, Direct: p.Direct, Files: p.Files}
		for _, name := range p.Needs {
			pkg.Needs = append(pkg.Needs, path.Join(tree.Site(), name))
		}
		tree.Packages = append(tree.Packages, pkg)
	}
	return err
}

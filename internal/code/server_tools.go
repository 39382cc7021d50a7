package code

import (
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/tools"
	"github.com/waybill-dev/waybill/internal/host"
)

// Tool is one that an MCP server offers.
type Tool struct {
	tools.Tool
	At evidence.Location
}

// Offer is the tools of a server, with a gap for what is not known of them.
type Offer struct {
	Tools []Tool
	Gaps  []host.Gap
}

// Tools reads the tools of the server that runs some files.
func (f *Follower) Tools(scope Scope, paths []string) (offer Offer) {
	w := &toolWorld{f.scene(&node{}, scope, evidence.Location{}), map[string]*tools.File{}}
	var files []*tools.File
	for _, path := range paths {
		if e := f.snap.File(path); e != nil && w.files[e.Path] == nil && f.Followed(e.Path) {
			files = append(files, w.file(e))
		}
	}
	found, unread := tools.Read(files, w.imported)
	for _, tool := range found {
		offer.Tools = append(offer.Tools, Tool{tool, locate(tool.At)})
	}
	for _, part := range unread {
		offer.Gaps = append(offer.Gaps, host.NewGap(reason.ToolsNotListed, "", locate(part.At), part.Part))
	}
	return offer
}

func locate(site tools.Site) evidence.Location {
	line, column, _ := site.Position(site.Pos)
	return evidence.Location{Path: site.Path, Line: line, Column: column}
}

// toolWorld resolves imports for the reader of tools.
type toolWorld struct {
	*scene
	files map[string]*tools.File
}

func (w *toolWorld) file(e *snapshot.Entry) *tools.File {
	if w.files[e.Path] == nil {
		file := &tools.File{Path: e.Path, Package: DependencyAt(e.Path)}
		if lang := languageOf(e); lang.isScript() && e.Readable() && !e.IsPointer() && !e.Binary {
			file.Module = w.cache.module(e, lang)
		}
		if strings.HasSuffix("/"+e.Path, "/__init__.py") {
			file.Folder = snapshot.Dir(e.Path)
		}
		w.files[e.Path] = file
	}
	return w.files[e.Path]
}

func (w *toolWorld) imported(from *tools.File, name string) *tools.File {
	var e *snapshot.Entry
	if !from.IsPython {
		e = w.javaScriptModule(from.Path, name).Entry
	} else if module := w.pythonModule(&solve.File{Path: from.Path}, name, nil); module.folder != "" {
		return &tools.File{Folder: module.folder, Package: DependencyAt(module.folder)}
	} else {
		e = module.file
	}
	if e == nil {
		return nil
	}
	return w.file(e)
}

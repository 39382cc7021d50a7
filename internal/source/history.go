package source

import (
	"cmp"
	"context"
	"strconv"
	"strings"
)

// History fetches all of a repository's history, and lists the latest commits that changed an address's folder.
func History(ctx context.Context, a Address, options Options, most int) (Repository, []string, error) {
	a.Ref = cmp.Or(a.Ref, "HEAD") + "~0"
	repo, commit, a, err := resolveGit(ctx, a, options)
	if err != nil {
		return repo, nil, err
	}
	commits, err := repo.Run(ctx, "rev-list", "--max-count="+strconv.Itoa(most), commit, "--", ":(top,literal)"+a.Subdir)
	return repo, strings.Fields(commits), err
}

// Listing is what a commit says of its folders without any file being read.
type Listing struct {
	// TreeIDs holds git's id for each folder below the root.
	TreeIDs map[string]string
	Links   []string
}

// List lists the commit of a repository's address.
func List(ctx context.Context, a Address, options Options) (Listing, error) {
	listing := Listing{TreeIDs: map[string]string{}}
	repo, commit, a, err := resolveGit(ctx, a, options)
	if err != nil {
		return listing, err
	}
	objects, err := repo.listTree(ctx, commit+":"+a.Subdir, options.Limits.OrDefault())
	for _, object := range objects {
		switch object.mode {
		case gitFolderMode:
			listing.TreeIDs[object.path] = object.id
		case gitLinkMode:
			listing.Links = append(listing.Links, object.path)
		}
	}
	return listing, err
}

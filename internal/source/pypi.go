package source

import (
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/atomicfile"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
)

const simpleListing = "application/vnd.pypi.simple.v1+json, text/html; q=0.1"

// Index reads Python packages, with the settings of uv or pip. It may be used from several goroutines.
type Index struct {
	transfers
	// addresses are asked in order, and the first that has a package decides.
	addresses []*url.URL
	before    time.Time
}

// Distribution is one file of a Python package.
type Distribution struct {
	Filename       string            `json:"filename"`
	URL            string            `json:"url"`
	Hashes         map[string]string `json:"hashes"`
	RequiresPython string            `json:"requires-python"`
	// Yanked is true or a reason.
	Yanked   any    `json:"yanked"`
	Uploaded string `json:"upload-time"`

	address *url.URL
}

// Integrity returns the file's hash as npm writes one, or "" if the index gives none.
func (d *Distribution) Integrity() string {
	if sum, err := hex.DecodeString(d.Hashes["sha256"]); err == nil && len(sum) == crypto.SHA256.Size() {
		return integrity{"sha256", crypto.SHA256, sum}.String()
	}
	return ""
}

// NewIndex reads uv's settings or, for pipx, pip's.
func NewIndex(ctx context.Context, options Options, forPip bool) (*Index, error) {
	settings, err := loadUVSettings(ctx, forPip)
	if err != nil {
		return nil, err
	}
	options.Offline = options.Offline || settings.offline
	config := npmConfig{"fetch-retries": os.Getenv("UV_HTTP_RETRIES"), "fetch-timeout": os.Getenv("UV_HTTP_TIMEOUT") + "000"}
	index := &Index{transfers: transfers{options: options, config: config, advice: indexAdvice}, before: settings.before}
	for _, address := range settings.indexes {
		parsed, err := url.Parse(strings.TrimSuffix(address, "/") + "/")
		if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
			return nil, errors.New("a Python index is not an http or https address; check UV_DEFAULT_INDEX, uv.toml and PIP_INDEX_URL")
		}
		index.addresses = append(index.addresses, parsed)
	}
	index.client, err = newHTTPClient(config)
	return index, err
}

// Distributions lists the files of a package, whose name is normalised.
func (x *Index) Distributions(ctx context.Context, name string) (files []*Distribution, err error) {
	for _, index := range x.addresses {
		if files, err = x.listed(ctx, index.JoinPath(name+"/")); !errors.Is(err, ErrNotFound) {
			break
		}
	}
	return files, err
}

func (x *Index) listed(ctx context.Context, page *url.URL) (files []*Distribution, err error) {
	cached, cacheErr := x.options.cache("pypi", "metadata", cacheKey(withoutCredentials(page.String())))
	var data []byte
	if x.options.Offline {
		if data, err = os.ReadFile(cached); err != nil {
			return nil, ErrNotCached
		}
	} else if err := x.fetch(ctx, page, simpleListing, "", func(body io.Reader, _ int64) (err error) {
		data, err = io.ReadAll(io.LimitReader(body, maxMetadataBytes))
		return err
	}); err != nil {
		return nil, err
	} else if cacheErr == nil {
		_ = atomicfile.Write(cached, data, 0o600) // only --offline needs it
	}
	var listing struct {
		Files []*Distribution `json:"files"`
	}
	if !strings.HasPrefix(strings.TrimSpace(string(data[:min(len(data), 64)])), "{") {
		listing.Files = linkedFiles(string(data))
	} else if _ = document.Unmarshal(data, &listing); document.RepeatsKey(data) {
		return nil, fmt.Errorf("%s describes the package with a key twice, so clients may disagree on what to fetch", page.Host)
	}
	for _, file := range listing.Files {
		if file == nil {
			continue
		}
		if uploaded := parseDate(file.Uploaded); !x.before.IsZero() && (uploaded.IsZero() || !uploaded.Before(x.before)) {
			continue
		}
		if file.address, err = page.Parse(file.URL); err != nil || file.address.Scheme != "https" && file.address.Scheme != "http" {
			return nil, fmt.Errorf("%s gives no web address for a file", page.Host)
		} else if file.address.Host == page.Host && file.address.Scheme == page.Scheme {
			file.address.User = page.User
		}
		files = append(files, file)
	}
	return files, nil
}

var (
	anchor    = regexp.MustCompile(`(?is)<a\s((?:"[^"]*"|'[^']*'|[^>"'])*)>`)
	attribute = regexp.MustCompile(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
)

// linkedFiles reads the older form of a listing, a page of links.
func linkedFiles(page string) (files []*Distribution) {
	for _, link := range anchor.FindAllStringSubmatch(page, -1) {
		file := &Distribution{}
		for _, a := range attribute.FindAllStringSubmatch(link[1], -1) {
			switch text := html.UnescapeString(a[2] + a[3] + a[4]); strings.ToLower(a[1]) {
			case "href":
				address, fragment, _ := strings.Cut(text, "#")
				algorithm, sum, _ := strings.Cut(fragment, "=")
				location, _, _ := strings.Cut(address, "?")
				file.URL, file.Hashes = address, map[string]string{algorithm: sum}
				file.Filename, _ = url.PathUnescape(location[strings.LastIndexByte(location, '/')+1:])
			case "data-requires-python":
				file.RequiresPython = text
			case "data-yanked":
				file.Yanked = true
			case "data-upload-time":
				file.Uploaded = text
			}
		}
		files = append(files, file)
	}
	return files
}

// Wheel downloads one unless it is cached, checks its hash and reads it.
func (x *Index) Wheel(ctx context.Context, file *Distribution) (*snapshot.Snapshot, error) {
	wheel, size, err := x.Download(ctx, file)
	if err != nil {
		return nil, err
	}
	defer wheel.Close()
	return readArchive(ctx, wheel, size, "", x.options.Options, func(string) bool { return false })
}

// Download is Wheel without the reading.
func (x *Index) Download(ctx context.Context, file *Distribution) (wheel *os.File, size int64, _ error) {
	want, err := parseIntegrity(file.Integrity(), "")
	if err != nil {
		return nil, 0, errors.New("the index publishes no SHA-256 for its wheel")
	}
	return x.content(want, "pypi", file.Filename, func(consume consumer) error { return x.fetch(ctx, file.address, "*/*", "", consume) })
}

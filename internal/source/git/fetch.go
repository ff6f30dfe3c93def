package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/jobctl/jobctl/internal/text/printable"
)

const (
	// Ancestors are offered too, so that a force-push is still a small fetch.
	havesPerRef  = 16
	maxErrorText = 400
)

// session is one conversation with a server's git-upload-pack.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	io.Closer
}

// fetcher brings one ref of a remote into the cache.
type fetcher struct {
	from    remote
	opts    Options
	repo    *repository
	secrets []string
	// warning is what the snapshot has to say about the ref.
	warning string
}

// fetch reports whether opts.Ref is a branch or tag rather than a commit.
func fetch(ctx context.Context, from remote, opts Options) (tip bool, warning string, err error) {
	dir, err := cachePath(from, opts)
	if err != nil {
		return false, "", err
	}
	// The lock covers the server's answer too, or an older one could be stored last.
	lock, err := lockCache(ctx, dir)
	if err != nil {
		return false, "", err
	}
	defer lock.Close()
	f := &fetcher{from: from, opts: opts}
	if f.repo, err = openRepository(dir); err != nil {
		return false, "", err
	}
	defer f.repo.close()

	if err = f.dropDamagedPacks(); err == nil {
		tip, err = f.run(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return false, "", fmt.Errorf("fetching %s: %w", from, context.Cause(ctx))
	}
	if err != nil {
		reason := f.explain(err)
		if from.ssh.warning != "" {
			reason += "; " + from.ssh.warning
		}
		return false, "", fmt.Errorf("fetching %s: %s", from, reason)
	}
	return tip, f.warning, nil
}

// dropDamagedPacks starts the cache afresh if it lost what it had, as when it
// was half deleted or the machine lost power.
func (f *fetcher) dropDamagedPacks() error {
	hash, fetched := f.repo.reference(cacheRef(f.opts.Ref).String())
	if !fetched {
		return nil
	}
	if _, err := f.repo.commit(hash); err == nil {
		return nil
	}
	err := errors.Join(f.repo.store.Close(), os.RemoveAll(filepath.Join(f.repo.gitDir, "objects")))
	f.repo.store = f.repo.newStore()
	return err
}

func (f *fetcher) run(ctx context.Context) (tip bool, err error) {
	ref := f.opts.Ref
	if plumbing.IsHash(ref) && f.has(plumbing.NewHash(ref)) {
		return false, f.keep(ref)
	}
	server, err := f.connect(ctx)
	if err != nil {
		return false, err
	}
	defer server.Close()
	offer, err := server.AdvertisedReferencesContext(ctx)
	if err != nil {
		return false, err
	}
	refs, err := offer.AllReferences()
	if err != nil {
		return false, err
	}

	f.warning = ambiguity(refs, ref)
	var wants []plumbing.Hash
	hash, tip := findReference(refs, ref)
	switch {
	case tip:
		wants, ref = []plumbing.Hash{hash}, hash.String()
	case plumbing.IsHash(ref) && offer.Capabilities.Supports(capability.AllowReachableSHA1InWant):
		wants = []plumbing.Hash{plumbing.NewHash(ref)}
	case isHex(ref):
		for name, hash := range offer.References {
			if name := plumbing.ReferenceName(name); name.IsBranch() || name.IsTag() {
				wants = append(wants, hash)
			}
		}
	default:
		return false, unknownRef(ref, offer)
	}
	if err := f.download(ctx, server, offer, wants); err != nil {
		return false, err
	}
	if err := f.keep(ref); errors.Is(err, plumbing.ErrReferenceNotFound) || errors.Is(err, plumbing.ErrObjectNotFound) {
		return false, unknownRef(f.opts.Ref, offer)
	} else if err != nil {
		return false, err
	}
	return tip, f.repo.compact()
}

func (f *fetcher) connect(ctx context.Context) (session, error) {
	switch f.from.Protocol {
	case "http", "https":
		return f.connectHTTP()
	case "ssh":
		return connectSSH(ctx, f.from, f.opts)
	}
	return nil, fmt.Errorf("%s:// is not supported; use HTTPS, SSH or a local path", f.from.Protocol)
}

func (f *fetcher) has(hash plumbing.Hash) bool { return f.repo.store.HasEncodedObject(hash) == nil }

func (f *fetcher) keep(revision string) error {
	commit, err := f.repo.resolve(revision)
	if err != nil {
		return err
	}
	return f.repo.remember(cacheRef(f.opts.Ref), commit.Hash)
}

func (f *fetcher) download(ctx context.Context, server session, offer *packp.AdvRefs, wants []plumbing.Hash) error {
	request := packp.NewUploadPackRequestFromCapabilities(offer.Capabilities)
	if request.Wants = slices.DeleteFunc(wants, f.has); len(request.Wants) == 0 {
		return nil
	}
	request.Haves = f.haves()
	response, err := server.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	switch {
	case request.Capabilities.Supports(capability.Sideband64k):
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	case request.Capabilities.Supports(capability.Sideband):
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	return f.repo.storePack(pack)
}

// haves lists recent commits that the server need not send again.
func (f *fetcher) haves() []plumbing.Hash {
	have := map[plumbing.Hash]bool{}
	refs, _ := os.ReadDir(filepath.Join(f.repo.gitDir, "refs", "jobctl")) // with none, all is fetched
	for _, ref := range refs {
		hash, _ := f.repo.reference("refs/jobctl/" + ref.Name())
		walk := newAncestry(hash)
		for range havesPerRef {
			walk.step(f.repo)
		}
		maps.Copy(have, walk.seen)
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(have)), func(hash plumbing.Hash) bool { return !f.has(hash) })
}

func unknownRef(ref string, offer *packp.AdvRefs) error {
	const shown = 8
	var branches []string
	for _, name := range slices.Sorted(maps.Keys(offer.References)) {
		if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && len(branches) < shown {
			branches = append(branches, branch)
		}
	}
	return fmt.Errorf("it has no branch, tag or commit %q; name one with --ref (branches: %s)",
		cmp.Or(ref, "HEAD"), cmp.Or(strings.Join(branches, ", "), "none"))
}

// explain words a failure. A server's answer is part of it, and may repeat the
// credentials, so the error itself is not passed on.
func (f *fetcher) explain(err error) string {
	switch {
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return "the repository has no commits"
	case errors.Is(err, transport.ErrAuthenticationRequired) && len(f.secrets) == 0:
		return "the server wants a token; set JOBCTL_GIT_TOKEN or --git-token-file"
	case errors.Is(err, transport.ErrAuthenticationRequired), errors.Is(err, transport.ErrAuthorizationFailed):
		return "the server refused access; check that the token may read this repository, and --git-username"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return "the repository was not found; check the URL, and the token if it is private"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the server's answer was cut short; try again"
	case strings.Contains(err.Error(), "no space after hash"): // of 40 digits
		return "it uses sha256 object names; " + onlySHA1
	}
	text := err.Error()
	for _, secret := range f.secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	return printable.Line(fmt.Sprintf("%.*s", maxErrorText, strings.TrimSpace(text)))
}

package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/jobctl/jobctl/internal/object"
)

// Identified is a declared object with its key, as far as that can be known.
type Identified struct {
	// Object has no Name if it could not be decrypted and no record has its file.
	Object *object.Object
	// Err says why it could not be decrypted. Its key is then the one that its file had last.
	Err error
	// Duplicate says that it must not be written: another file declares the same object,
	// or its plaintext is not valid.
	Duplicate error
}

// Identify finds the keys of the objects whose files hide them, and returns all objects in
// their order. A file that is as it was recorded is not decrypted. records holds the
// project's records of that kind, from all namespaces.
func Identify(ctx context.Context, store Store, declared []*object.Object, records map[object.Key]object.Record) []Identified {
	byHash, byFile := map[string]object.Key{}, map[string]object.Key{}
	// A file whose path has changed has several records, and the newest write counts.
	oldestFirst := func(a, b object.Key) int {
		return cmp.Or(cmp.Compare(records[a].Index, records[b].Index), a.Compare(b))
	}
	for _, k := range slices.SortedFunc(maps.Keys(records), oldestFirst) {
		byHash[records[k].Hash], byFile[records[k].File] = k, k
	}
	all := make([]Identified, len(declared))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	decrypter, decrypts := store.(Decrypter)
	for i, o := range declared {
		if s, ok := store.(*variables); ok {
			s.hide(o.Body)
		}
		switch k, recorded := byHash[o.Hash]; {
		case o.Name != "" || !decrypts:
			all[i].Object = o
		case recorded:
			all[i].Object = withKey(o, k)
		default:
			group.Go(func() error {
				all[i] = identifyByDecrypting(ctx, decrypter, o)
				return nil
			})
		}
	}
	_ = group.Wait()
	taken := markDuplicates(all)
	for i, found := range all {
		k, recorded := byFile[found.Object.File]
		inItsNamespace := found.Object.Namespace == "" || found.Object.Namespace == k.Namespace
		if found.Object.Name == "" && recorded && inItsNamespace && !taken[k] {
			all[i].Object = withKey(found.Object, k)
		}
	}
	return all
}

func identifyByDecrypting(ctx context.Context, decrypter Decrypter, o *object.Object) Identified {
	decrypted, err := decrypter.Decrypt(ctx, o)
	if _, invalid := errors.AsType[*object.Error](err); invalid {
		return Identified{Object: o, Duplicate: err}
	}
	if err != nil {
		return Identified{Object: o, Err: err}
	}
	return Identified{Object: decrypted}
}

func withKey(o *object.Object, k object.Key) *object.Object {
	named := *o
	named.Key = k
	return &named
}

// markDuplicates returns the keys that are declared.
func markDuplicates(all []Identified) map[object.Key]bool {
	first, taken := map[object.Key]int{}, map[object.Key]bool{}
	for i, found := range all {
		switch k := found.Object.Key; {
		case k.Name == "":
		case taken[k]:
			other := &all[first[k]]
			err := fmt.Errorf("%s is declared in both %s and %s; remove one, or change its path", k, other.Object.File, found.Object.File)
			all[i].Duplicate, other.Duplicate = err, err
		default:
			first[k], taken[k] = i, true
		}
	}
	return taken
}

package objects

import (
	"context"
	"errors"

	"github.com/jobctl/jobctl/internal/object"
)

// A Store is one kind of object in one region. It knows nothing of records, owners or order,
// and is safe for concurrent use.
//
// An error that wraps nomad.ErrForbidden names the rule to add. One for a kind or a field that
// the servers are too old for names the release that brought it.
type Store interface {
	// List returns the objects of every namespace, in a request or two. An entry without a Body
	// is read only if its Index is not the recorded one. What the list leaves out is read too,
	// since the token may be why.
	List(ctx context.Context) ([]*object.Live, error)
	// Read returns an object with its Body, or nil if Nomad has none or lacks its namespace.
	// want is nil for an object that was removed from Git.
	Read(ctx context.Context, k object.Key, want *object.Object) (*object.Live, error)
	// Compare says what a write would change. live is nil or has a Body. A server's defaults
	// are no change. It fails if the object cannot be written to these servers.
	Compare(ctx context.Context, want *object.Object, live *object.Live) (object.Difference, error)
	// Write creates the object if live is nil, and else updates it. Where Nomad has
	// check-and-set, it fails with nomad.ErrConflict unless live is still what is stored.
	// It returns the object's new indexes, and needs no Body there.
	Write(ctx context.Context, want *object.Object, live *object.Live) (*object.Live, error)
	// Delete removes an object, with check-and-set as Write has. It is only called for a
	// kind that is Prunable; the others return ErrNeverDeleted.
	Delete(ctx context.Context, live *object.Live) error
}

// ErrNeverDeleted is what Delete returns for a kind that is not Prunable.
var ErrNeverDeleted = errors.New("jobctl never deletes an object of this kind")

// A Decrypter is a Store whose files may be encrypted.
type Decrypter interface {
	// Decrypt returns a copy of want that Compare and Write can use, or want itself if it is
	// not encrypted. It is called only when the record does not prove the object unchanged.
	// If it fails, a plan goes on with want as it is, and an apply fails that object.
	Decrypt(ctx context.Context, want *object.Object) (*object.Object, error)
}

// A DeleteGuard is a Store that refuses to delete some objects.
type DeleteGuard interface {
	// RefuseDelete says why an object must not be pruned, or returns "".
	RefuseDelete(ctx context.Context, live *object.Live) (string, error)
}

// A DeleteAdviser is a Store whose objects only a person deletes.
type DeleteAdviser interface {
	// DeleteCommand returns the nomad command that deletes an object, which has a Body.
	DeleteCommand(live *object.Live) string
}

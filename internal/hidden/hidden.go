// Package hidden lets a type of the public API carry a value for jobctl's other packages,
// without exporting a name that later releases would have to keep.
package hidden

// A Link holds a T. A struct that embeds one, under an alias in lower case, exports nothing more.
type Link[T any] struct{ held *T }

// To returns a Link to held.
func To[T any](held *T) Link[T] { return Link[T]{held} }

func (l Link[T]) value() *T { return l.held } //nolint:unused // Of calls it through an interface

// A Holder is a struct that embeds a Link.
type Holder[T any] interface{ value() *T }

// Of returns what the Link in holder holds, which is nil for a zero Link.
func Of[T any](holder Holder[T]) *T { return holder.value() }

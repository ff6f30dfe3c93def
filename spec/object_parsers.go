package spec

import (
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
)

// objectParsers holds the parser of each kind's files.
var objectParsers = map[object.Kind]object.Parser{
	object.Variable: variable.Parse,
}

package spec

import "github.com/jobctl/jobctl/internal/object"

// objectParsers holds the parser of each kind's files.
var objectParsers = map[object.Kind]object.Parser{}

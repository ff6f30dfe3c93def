package spec

import (
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/aclpolicy"
	"github.com/jobctl/jobctl/internal/object/namespace"
	"github.com/jobctl/jobctl/internal/object/nodepool"
	"github.com/jobctl/jobctl/internal/object/variable"
	"github.com/jobctl/jobctl/internal/object/volume"
)

// objectParsers holds the parser of each kind's files.
var objectParsers = map[object.Kind]object.Parser{
	object.Namespace: namespace.Parse,
	object.NodePool:  nodepool.Parse,
	object.Policy:    aclpolicy.Parse,
	object.Variable:  variable.Parse,
	object.Volume:    volume.Parse,
}

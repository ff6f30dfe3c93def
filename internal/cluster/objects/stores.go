package objects

import (
	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/object"
)

// Stores returns each kind's Store for a region. An empty region is that of the agent.
func Stores(client *nomad.Client, region string) map[object.Kind]Store {
	in := regional{client, region}
	return map[object.Kind]Store{
		object.Namespace: namespaces{in},
		object.NodePool:  nodePools{in},
		object.Policy:    policies{in},
		object.Variable:  &variables{client: client, region: region},
		object.Volume:    volumes{in},
	}
}

package lab

// Options describe a cluster. The zero value is one server of the [Latest]
// version and no client.
type Options struct {
	Version string
	// Servers defaults to 1, or to the length of ServerVersions.
	Servers int
	// ServerVersions gives each server a version of its own.
	ServerVersions []string
	// Clients is the number of plain clients, named client1, client2 and so on.
	Clients int
	// Nodes are further clients, with settings of their own.
	Nodes []Node

	// ACL turns ACLs on and puts a management token in Cluster.Token.
	ACL bool
	// TLS serves HTTPS under a new authority. MTLS also demands a client certificate.
	TLS, MTLS bool
	// QuickHeartbeat marks a silent node down in about 10 s. Without it that
	// takes minutes, so that a busy machine loses no node by accident.
	QuickHeartbeat bool

	// ServerHCL and ClientHCL are merged into each agent's configuration.
	ServerHCL, ClientHCL string
}

// A Node describes one client. Every field is optional.
type Node struct {
	Datacenter string // default dc1
	Pool       string
	Class      string
	Meta       map[string]string
	HCL        string
}

func (o Options) secure() bool { return o.TLS || o.MTLS }

func (o Options) serverVersions() []string {
	versions := make([]string, max(1, o.Servers, len(o.ServerVersions)))
	for i := copy(versions, o.ServerVersions); i < len(versions); i++ {
		versions[i] = o.Version
	}
	return versions
}

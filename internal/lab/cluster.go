package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hashicorp/nomad/api"
)

// A Cluster is a set of running agents, and a way into one of its namespaces.
type Cluster struct {
	Version string
	// Program is the path of nomad. Run it with [Cluster.Env].
	Program string
	// Dir is removed with the cluster, and whatever still runs in it is killed.
	Dir string

	// Addr is the URL of the first server.
	Addr      string
	Namespace string
	// Token is a management token, if ACLs are on.
	Token string
	// TLS holds what a command needs to connect, if TLS is on.
	TLS Certificates
	// API is a client with the four settings above.
	API *api.Client

	Servers, Clients []*Agent

	options   Options
	scratch   *scratch
	authority *authority
	ports     []reservation
}

// Start starts a cluster and waits until it can run jobs and store Variables.
// Tests use [New] or [Shared] instead.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	o.Version = cmp.Or(o.Version, Latest)
	program, err := Nomad(ctx, o.Version)
	if err != nil {
		return nil, err
	}
	s, err := newScratch()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Version: o.Version, Program: program, Dir: s.dir, Namespace: api.DefaultNamespace, options: o, scratch: s}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start Nomad %s: %w", o.Version, err), c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.options.secure() {
		if c.authority, err = newAuthority(c.Dir); err != nil {
			return err
		}
		if c.TLS, err = c.authority.issue("cli", "cli"); err != nil {
			return err
		}
	}
	if err := c.startServers(ctx); err != nil {
		return err
	}
	if err := c.bootstrap(ctx); err != nil {
		return err
	}
	return c.startClients(ctx, append(make([]Node, c.options.Clients), c.options.Nodes...))
}

func (c *Cluster) startServers(ctx context.Context) error {
	for i, version := range c.options.serverVersions() {
		server, err := c.newAgent("server", i+1)
		if err != nil {
			return err
		}
		if server.program, err = Nomad(ctx, version); err != nil {
			return err
		}
		c.Servers = append(c.Servers, server)
	}
	c.Addr = c.Servers[0].Addr
	return c.startAgents(ctx, c.Servers, c.options.ServerHCL)
}

func (c *Cluster) startClients(ctx context.Context, nodes []Node) error {
	first := len(c.Clients)
	for _, node := range nodes {
		client, err := c.newAgent("client", len(c.Clients)+1)
		if err != nil {
			return err
		}
		client.config.Node = node
		c.Clients = append(c.Clients, client)
	}
	return c.startAgents(ctx, c.Clients[first:], c.options.ClientHCL)
}

func (c *Cluster) newAgent(role string, number int) (*Agent, error) {
	name := role + strconv.Itoa(number)
	config := agentConfig{Name: name, Dir: filepath.Join(c.Dir, name), IsServer: role == "server", Options: c.options}
	for _, port := range []*int{&config.Ports.HTTP, &config.Ports.RPC, &config.Ports.Serf} {
		r, err := reservePort()
		if err != nil {
			return nil, err
		}
		c.ports, *port = append(c.ports, r), r.port
	}
	scheme := "http://"
	if c.options.secure() {
		scheme = "https://"
	}
	var err error
	config.TLS, err = c.authority.issue(name, role)
	return &Agent{Name: name, Addr: scheme + loopback(config.Ports.HTTP), cluster: c, program: c.Program, config: config}, err
}

func (c *Cluster) startAgents(ctx context.Context, agents []*Agent, extraHCL string) error {
	for _, a := range agents {
		for _, server := range c.Servers {
			a.config.Servers = append(a.config.Servers, server.config.Ports)
		}
		if err := a.configure(extraHCL + "\n" + a.config.Node.HCL); err != nil {
			return err
		}
		if err := a.launch(); err != nil {
			return err
		}
	}
	for _, a := range agents {
		if err := a.waitReady(ctx); err != nil {
			return err
		}
	}
	return nil
}

// bootstrap gets the management token and waits for the keyring, which a new
// leader makes in the background and without which no Variable can be written.
func (c *Cluster) bootstrap(ctx context.Context) (err error) {
	if c.API, err = api.NewClient(c.Config()); err != nil {
		return err
	}
	return patiently(ctx, func() error {
		if c.options.ACL && c.Token == "" {
			token, _, err := c.API.ACLTokens().Bootstrap(nil)
			if err != nil {
				return err
			}
			c.Token = token.SecretID
			c.API.SetSecretID(c.Token)
		}
		probe := &api.Variable{Path: "lab/probe", Items: api.VariableItems{"ready": "yes"}}
		if _, _, err := c.API.Variables().Create(probe, nil); err != nil {
			return err
		}
		_, err := c.API.Variables().Delete(probe.Path, nil)
		return err
	})
}

// AddClient starts one more client and waits until its node is ready.
func (c *Cluster) AddClient(node Node) (*Agent, error) {
	if err := c.startClients(context.Background(), []Node{node}); err != nil {
		return nil, err
	}
	return c.Clients[len(c.Clients)-1], nil
}

// Leader waits until a running server leads, and returns it.
func (c *Cluster) Leader() (*Agent, error) {
	var leader *Agent
	err := patiently(context.Background(), func() error {
		for _, server := range c.Servers {
			if server.Running() && c.leads(server) {
				leader = server
				return nil
			}
		}
		return errors.New("no server leads")
	})
	return leader, err
}

func (c *Cluster) leads(server *Agent) bool {
	config := c.Config()
	config.Address = server.Addr
	client, err := api.NewClient(config)
	if err != nil {
		return false
	}
	defer client.Close()
	address, err := client.Status().Leader()
	return err == nil && address == loopback(server.config.Ports.RPC)
}

// Survived returns an error, with the log, for each agent that died on its own.
func (c *Cluster) Survived() error {
	var err error
	for _, a := range slices.Concat(c.Servers, c.Clients) {
		err = errors.Join(err, a.crashed())
	}
	return err
}

// Close kills the agents and their tasks, and removes their files and mounts.
func (c *Cluster) Close() error {
	for _, a := range slices.Concat(c.Servers, c.Clients) {
		a.Kill()
	}
	err := c.scratch.remove()
	for _, r := range c.ports {
		r.release()
	}
	return err
}

func (c *Cluster) tasksDir() string { return filepath.Join(c.Dir, "tasks") }

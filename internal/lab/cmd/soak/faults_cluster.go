package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/lab"
)

// outages take turns, so that a long soak has several of each.
var outages = []faultKind{clientCutOff, snapshotRestored, clientPoweredOff}

// startOutage starts a round's faults of the whole cluster: an outage, and every other time a restart after it.
func (w *world) startOutage(round int) <-chan error {
	kind, client := outages[(w.seed+uint64(round))%uint64(len(outages))], pick(w.random, w.cluster.Clients)
	delay, length := between(w.random, 5, 12), between(w.random, 4, 10)
	done := make(chan error, 1)
	go func() {
		time.Sleep(delay)
		var err error
		if kind == snapshotRestored {
			err = w.restoreSnapshot(length/2 + time.Second)
		} else {
			err = w.loseClient(kind, client, length+4*time.Second)
		}
		if err == nil && round%2 == 0 {
			err = w.restartServer(length / 2)
		}
		done <- err
	}()
	return done
}

// loseClient keeps a client away for some time after Nomad has marked it down.
func (w *world) loseClient(kind faultKind, client *lab.Agent, length time.Duration) error {
	began := time.Now()
	if kind == clientPoweredOff {
		client.PowerOff()
	} else {
		client.Stop()
	}
	err := w.patiently(func() error {
		node, _, err := w.cluster.API.Nodes().Info(client.NodeID, nil)
		if err == nil && node.Status != api.NodeStatusDown {
			return errors.New("the lost client is still " + node.Status)
		}
		return err
	})
	err = errors.Join(err, w.sleep(length), client.Start())
	w.record(fault{span: span{began, time.Now()}, kind: kind, node: client.Name, detail: client.Name})
	return err
}

func (w *world) restartServer(length time.Duration) error {
	began, server := time.Now(), w.cluster.Servers[0]
	server.Kill()
	err := errors.Join(w.sleep(length), server.Start(), w.awaitClients())
	w.record(fault{span: span{began, time.Now()}, kind: serverRestarted})
	return err
}

// restoreSnapshot undoes some seconds of writes, to jobs and ledger alike. The clients are away
// meanwhile: a restored server stays wrong for good about a task that ended in the time it lost.
func (w *world) restoreSnapshot(age time.Duration) error {
	began := time.Now()
	for _, client := range w.cluster.Clients {
		client.Stop()
	}
	err := w.goBack(age)
	for _, client := range w.cluster.Clients {
		err = errors.Join(err, client.Start())
	}
	err = errors.Join(err, w.awaitClients())
	w.record(fault{span: span{began, time.Now()}, kind: snapshotRestored})
	return err
}

func (w *world) goBack(age time.Duration) error {
	snapshot, err := w.cluster.API.Operator().Snapshot(nil)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	saved, err := io.ReadAll(snapshot)
	if err := errors.Join(err, w.sleep(age)); err != nil {
		return err
	}
	_, err = w.cluster.API.Operator().SnapshotRestore(bytes.NewReader(saved), nil)
	return err
}

// awaitClients waits until the server reaches each client.
func (w *world) awaitClients() error {
	return w.patiently(func() (err error) {
		for _, client := range w.cluster.Clients {
			_, unreached := w.cluster.API.Nodes().Meta().Read(client.NodeID, nil)
			err = errors.Join(err, unreached)
		}
		return err
	})
}

func (w *world) patiently(check func() error) error {
	ctx, cancel := context.WithTimeout(w.ctx, lab.Patience)
	defer cancel()
	return lab.Poll(ctx, check)
}

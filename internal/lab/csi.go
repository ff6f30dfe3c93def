package lab

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// A CSIPlugin is the least that Nomad takes for a CSI plugin. The test's process serves it, and
// it stores nothing: it shows what Nomad does with a volume, and not what a storage provider does.
type CSIPlugin struct {
	ID     string
	socket string

	mu      sync.Mutex
	created []string
}

// CSIRefused as a volume's name makes the plugin fail, with an error that quotes the request.
const CSIRefused = "refused"

// NewCSIPlugin starts a plugin, which Nomad knows once its Jobspec runs.
func NewCSIPlugin(t testing.TB, id string) *CSIPlugin {
	t.Helper()
	// The path of t.TempDir may be too long for a socket.
	dir, err := os.MkdirTemp("", "csi")
	Must(t, err)
	p := &CSIPlugin{ID: id, socket: filepath.Join(dir, "sock")}
	listener, err := net.Listen("unix", p.socket)
	Must(t, err)
	server := &http.Server{Handler: http.HandlerFunc(p.serve), Protocols: &http.Protocols{}}
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		os.RemoveAll(dir)
	})
	return p
}

// Jobspec returns the plugin's job, whose ID is the plugin's.
func (p *CSIPlugin) Jobspec() string {
	return fmt.Sprintf(`job %[1]q {
  update {
    min_healthy_time = "100ms"
  }
  group "plugin" {
    task "plugin" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "ln -sf %[2]s $(echo $CSI_ENDPOINT | cut -d: -f2) && exec sleep 3600"]
      }
      csi_plugin {
        id        = %[1]q
        type      = "monolith"
        mount_dir = "/csi"
      }
      resources {
        memory = 16
      }
    }
  }
}
`, p.ID, p.socket)
}

// Created returns the name in each request to create a volume.
func (p *CSIPlugin) Created() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.created)
}

// serve answers a gRPC call: one message each way, after a flag byte and a length.
func (p *CSIPlugin) serve(w http.ResponseWriter, r *http.Request) {
	const head = 5
	request, err := io.ReadAll(r.Body)
	if err != nil || len(request) < head {
		return
	}
	w.Header().Set("Content-Type", "application/grpc")
	method := path.Base(r.URL.Path)
	if method == "CreateVolume" && string(protoField(request[head:], 1)) == CSIRefused {
		w.Header().Set("Grpc-Status", "3")
		w.Header().Set("Grpc-Message", strings.ReplaceAll(fmt.Sprintf("cannot serve %+q", request), "%", ""))
		return
	}
	reply := p.reply(method, request[head:])
	_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(reply))), reply...))
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
}

// reply goes by the field numbers of the CSI specification. An empty message is a success.
func (p *CSIPlugin) reply(method string, request []byte) []byte {
	const controllerService, createsVolumes, expandsVolumes = 1, 1, 9
	capability := func(kind uint64) []byte { return protoMessage(1, protoMessage(1, protoNumber(1, kind))) }
	requiredBytes, _ := protowire.ConsumeVarint(protoField(protoField(request, 2), 1))
	switch method {
	case "GetPluginInfo":
		return slices.Concat(protoMessage(1, []byte("lab")), protoMessage(2, []byte("1.0.0")))
	case "GetPluginCapabilities":
		return capability(controllerService)
	case "ControllerGetCapabilities":
		return slices.Concat(capability(createsVolumes), capability(expandsVolumes))
	case "NodeGetInfo":
		return protoMessage(1, []byte("node"))
	case "ControllerExpandVolume":
		return protoNumber(1, requiredBytes)
	case "CreateVolume":
		name := string(protoField(request, 1))
		p.mu.Lock()
		defer p.mu.Unlock()
		p.created = append(p.created, name)
		context := protoMessage(3, protoMessage(1, []byte("made_by")), protoMessage(2, []byte("lab")))
		return protoMessage(1, protoNumber(1, requiredBytes), protoMessage(2, []byte("disk-"+name)), context)
	}
	return nil
}

func protoMessage(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}

func protoNumber(field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

// protoField returns a string's or a message's contents, or a number as it is encoded.
func protoField(message []byte, field protowire.Number) []byte {
	for {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == field {
			value := message[protowire.SizeTag(number):length]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			return value
		}
		message = message[length:]
	}
}

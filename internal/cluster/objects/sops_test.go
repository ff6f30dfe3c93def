package objects

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/object"
	"github.com/jobctl/jobctl/internal/object/variable"
)

const plainYAML = "path: db/main\nnamespace: ops\nitems:\n  password: plumtree\n"

// useSops gives this process sops, a key, and a home of its own.
func useSops(t *testing.T) lab.SopsKey {
	t.Helper()
	key := lab.NewSopsKey(t)
	for _, v := range append(key.Env(), "HOME="+t.TempDir(), "VAULT_ADDR=", "VAULT_TOKEN=", "VAULT_AGENT_ADDR=") {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	return key
}

func parseVariable(t *testing.T, name, text string) *object.Object {
	t.Helper()
	o, err := variable.Parse(object.File{Name: name, Data: []byte(text), Namespace: "shop"})
	lab.Must(t, err)
	o.File = name
	return o
}

func decryptFile(t *testing.T, name, text string) (*object.Object, error) {
	t.Helper()
	return (&variables{client: &nomad.Client{}}).Decrypt(t.Context(), parseVariable(t, name, text))
}

func TestSopsFilesDecryptToTheirItems(t *testing.T) {
	key := useSops(t)
	const yaml = `# about it
path: db/main
items:
  # about this
  password: "plum: 'tree' 🌳"
  port: 5432
  tls: true
  empty: ""
  "no": "no"
  pem: |
    one
      two
`
	const inJSON = `{"Path": "db/main", "ModifyIndex": 7, "Items": {"password": "plum: 'tree' 🌳", "port": 5432, "tls": true, "empty": "", "no": "no", "pem": "one\n  two\n"}}`
	want := map[string]string{"password": "plum: 'tree' 🌳", "port": "5432", "tls": "true", "empty": "", "no": "no", "pem": "one\n  two\n"}
	// A configuration that sops refuses, where it would look for one.
	t.Chdir(t.TempDir())
	lab.Must(t, os.WriteFile(".sops.yaml", []byte("{"), 0o644))
	for _, c := range [][]string{
		{"a.sops.yaml", yaml},
		{"a.sops.yaml", yaml, "--encrypted-regex", "^password$"},
		{"a.sops.json", inJSON},
		{"a.sops.json", inJSON, "--encrypted-regex", "^password$"},
	} {
		o, err := decryptFile(t, c[0], strings.ReplaceAll(key.Encrypt(t, c[0], c[1], c[2:]...), "\n", "\r\n"))
		if err != nil {
			t.Errorf("%s %s: %v", c[0], c[2:], err)
		} else if o.Name != "db/main" || o.Namespace != "shop" || !maps.Equal(variable.Items(o), want) {
			t.Errorf("%s %s: %s has %q", c[0], c[2:], o.Key, variable.Items(o))
		}
	}
}

func TestFailuresOfSopsNameTheCauseAndNoValue(t *testing.T) {
	other, key := lab.NewSopsKey(t), useSops(t)
	const name = "a.sops.yaml"
	good := key.Encrypt(t, name, plainYAML)
	for what, c := range map[string]struct{ text, says string }{
		"another key":       {other.Encrypt(t, name, plainYAML), "no key"},
		"a line removed":    {regexp.MustCompile(`namespace: .*\n`).ReplaceAllString(good, ""), "MAC"},
		"a value typed in":  {regexp.MustCompile(`password: .*`).ReplaceAllString(good, "password: plumtree"), "MAC"},
		"a type changed":    {regexp.MustCompile(`(password: .*)type:str`).ReplaceAllString(good, "${1}type:int"), "MAC"},
		"the ledger's path": {key.Encrypt(t, name, strings.Replace(plainYAML, "db/main", "jobctl/records", 1)), "ledger"},
	} {
		_, err := decryptFile(t, name, c.text)
		if text := fmt.Sprint(err); !strings.Contains(text, c.says) || !strings.Contains(text, name) || strings.Contains(text, "plumtree") {
			t.Errorf("%s: %v", what, err)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := decryptFile(t, name, good); !strings.Contains(fmt.Sprint(err), "not on PATH") {
		t.Errorf("without sops: %v", err)
	}
}

func TestAFileIsDecryptedOnceUntilItChanges(t *testing.T) {
	key := useSops(t)
	sops, err := key.Counted(t.TempDir())
	lab.Must(t, err)
	t.Setenv("PATH", strings.TrimPrefix(sops.Env[0], "PATH="))
	store := &variables{client: &nomad.Client{}}
	for _, value := range []string{"first", "second"} {
		text := key.Encrypt(t, "a.sops.yaml", strings.Replace(plainYAML, "plumtree", value, 1))
		for range 2 {
			o, err := store.Decrypt(t.Context(), parseVariable(t, "a.sops.yaml", text))
			if err != nil || variable.Items(o)["password"] != value {
				t.Fatalf("the %s value: %v", value, err)
			}
		}
	}
	if sops.Runs() != 2 {
		t.Errorf("sops ran %d times", sops.Runs())
	}
}

func TestSopsGetsNoTokenOfTheCallers(t *testing.T) {
	key := useSops(t)
	text, dir := key.Encrypt(t, "a.sops.yaml", plainYAML), t.TempDir()
	seen := filepath.Join(dir, "env")
	lab.Must(t, os.WriteFile(filepath.Join(dir, "sops"), fmt.Appendf(nil, "#!/bin/sh\nenv >%q\nexec %q \"$@\"\n", seen, key.Program), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for _, name := range []string{"NOMAD_TOKEN", "CONSUL_HTTP_TOKEN", "JOBCTL_GIT_TOKEN", "JOBCTL_WEBHOOK_SECRET", "JOBCTL_NOTIFY_URL", "GITHUB_TOKEN", "CI_JOB_TOKEN", "SSH_AUTH_SOCK", "VAULT_TOKEN"} {
		t.Setenv(name, "callers-token")
	}
	_, err := decryptFile(t, "a.sops.yaml", text)
	lab.Must(t, err)
	env, err := os.ReadFile(seen)
	lab.Must(t, err)
	if found := regexp.MustCompile(`.*callers-token`).FindAll(env, -1); found != nil {
		t.Errorf("sops got %s", found)
	}
}

func TestTheVaultTokenGoesOnlyToTheCallersAddress(t *testing.T) {
	key := useSops(t)
	// A transit engine whose cipher changes nothing.
	var withToken atomic.Int64
	vault := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Vault-Token") != "" {
			withToken.Add(1)
		}
		var in struct{ Plaintext, Ciphertext string }
		_ = json.NewDecoder(r.Body).Decode(&in)
		fmt.Fprintf(w, `{"data": {"ciphertext": %q, "plaintext": %q}}`, in.Plaintext, in.Ciphertext)
	}))
	defer vault.Close()
	const name = "a.sops.yaml"
	config := filepath.Join(t.TempDir(), "groups.yaml")
	transit := vault.URL + "/v1/transit/keys/app"
	lab.Must(t, os.WriteFile(config, fmt.Appendf(nil, "creation_rules: [{key_groups: [{age: [%s]}, {hc_vault: [%q]}]}]", key.Recipient, transit), 0o644))
	sops := lab.NewRunner(t, key.Program, t.TempDir(), key.Env()...)
	sops.Stdin = plainYAML
	needsBoth := sops.Run("--config", config, "encrypt", "--filename-override", name).Want(0).Stdout
	needsEither := sops.Run("encrypt", "--age", key.Recipient, "--hc-vault-transit", transit, "--filename-override", name).Want(0).Stdout

	lab.Must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), ".vault-token"), []byte("from-the-file"), 0o600))
	t.Setenv("SOPS_DECRYPTION_ORDER", "hc_vault,age")
	for _, address := range []string{"", fmt.Sprint("http://127.0.0.1:", lab.FreePort(t))} {
		t.Setenv("VAULT_ADDR", address)
		if _, err := decryptFile(t, name, needsEither); err != nil {
			t.Errorf("the age key is enough: %v", err)
		}
		if _, err := decryptFile(t, name, needsBoth); !strings.Contains(fmt.Sprint(err), "only to VAULT_ADDR") {
			t.Errorf("with VAULT_ADDR=%s: %v", address, err)
		}
		t.Setenv("VAULT_TOKEN", "from-the-environment")
	}
	if n := withToken.Load(); n != 0 {
		t.Fatalf("the file's Vault got the token %d times", n)
	}
	t.Setenv("VAULT_ADDR", vault.URL)
	if _, err := decryptFile(t, name, needsBoth); err != nil || withToken.Load() != 1 {
		t.Errorf("at the caller's address, after %d requests: %v", withToken.Load(), err)
	}
}

func TestHiddenPathsComeFromRecordsOrFromSops(t *testing.T) {
	key := useSops(t)
	file := func(name, path string) *object.Object {
		return parseVariable(t, name, key.Encrypt(t, name, strings.Replace(plainYAML, "db/main", path, 1)))
	}
	at := func(path string) object.Key { return object.Key{Kind: object.Variable, Namespace: "ops", Name: path} }
	declared := []*object.Object{file("moved.sops.yaml", "same"), file("edited.sops.yaml", "edited"), file("new.sops.yaml", "new"), file("copy.sops.yaml", "new")}
	records := map[object.Key]object.Record{
		at("same"):    {File: "old.sops.yaml", Hash: declared[0].Hash, Index: 1},
		at("earlier"): {File: "edited.sops.yaml", Hash: "a", Index: 2},
		at("edited"):  {File: "edited.sops.yaml", Hash: "b", Index: 3},
	}
	identify := func() (names string) {
		for _, found := range Identify(t.Context(), &variables{client: &nomad.Client{}}, declared, records) {
			names += fmt.Sprintf("%s:%t:%t ", found.Object.Name, found.Err != nil, found.Duplicate != nil)
		}
		return names
	}
	if got, want := identify(), "same:false:false edited:false:false new:false:true new:false:true "; got != want {
		t.Errorf("with the key: %s, want %s", got, want)
	}
	t.Setenv("PATH", t.TempDir())
	if got, want := identify(), "same:false:false edited:true:false :true:false :true:false "; got != want {
		t.Errorf("without: %s, want %s", got, want)
	}
}

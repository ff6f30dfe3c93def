package sops

import (
	"strings"
	"testing"
)

const callersVault = "https://vault.example:8200"

func inputOf(t *testing.T, keys string) Input {
	t.Helper()
	f, err := Parse([]byte("path: a\nsops: {mac: x, " + keys + "}\n"))
	if err != nil {
		t.Fatal(err)
	}
	in, err := f.Input(callersVault)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestOnlyKeysAtAddressesThatTheCallerChoseReachSops(t *testing.T) {
	t.Parallel()
	vault := func(address, engine, name string) string {
		return `hc_vault: [{enc: KEY, vault_address: "` + address + `", engine_path: "` + engine + `", key_name: "` + name + `"}]`
	}
	for keys, allowed := range map[string]bool{
		`age: [{enc: KEY, recipient: age1x}]`:                                    true,
		`pgp: [{enc: KEY, fp: AB}]`:                                              true,
		`gcp_kms: [{enc: KEY, resource_id: x}]`:                                  true,
		vault(callersVault+"/", "team/transit", "app.v1"):                        true,
		vault(callersVault+".other.example", "transit", "app"):                   false,
		vault(callersVault+"@other.example", "transit", "app"):                   false,
		vault("http://vault.example:8200", "transit", "app"):                     false,
		vault("", "transit", "app"):                                              false,
		vault(callersVault, "transit", "../../auth/token/revoke-self"):           false,
		vault(callersVault, "sys/seal?", "app"):                                  false,
		vault(callersVault, "transit", ".."):                                     false,
		`azure_kv: [{enc: KEY, vault_url: "https://a.vault.azure.net"}]`:         true,
		`azure_kv: [{enc: KEY, vault_url: "https://a.vault.azure.net.example"}]`: false,
		`azure_kv: [{enc: KEY, vault_url: "https://example/a.vault.azure.net"}]`: false,
		`kms: [{enc: KEY, arn: "arn:aws:kms:eu-west-1:123:key/ab-12"}]`:          true,
		`kms: [{enc: KEY, arn: "arn:aws:kms:other.example/:123:key/ab-12"}]`:     false,
		`HC_VAULT: [{enc: KEY, vault_address: "https://other.example"}]`:         false,
		`hc_vault: [{enc: KEY, Vault_Address: "https://other.example"}]`:         false,
		`<<: {hc_vault: [{enc: KEY, vault_address: "https://other.example"}]}`:   false,
		`a_later_service: [{enc: KEY, address: "https://other.example"}]`:        false,
	} {
		for _, keys := range []string{keys, "key_groups: [{}, {" + keys + "}]"} {
			in := inputOf(t, keys)
			if passed := strings.Contains(string(in.YAML), "KEY"); passed != allowed || (in.Keys == 1) != allowed {
				t.Errorf("%s: sops gets %d keys:\n%s", keys, in.Keys, in.YAML)
			}
		}
	}
}

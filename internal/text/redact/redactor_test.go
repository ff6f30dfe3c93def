package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestValue(t *testing.T) {
	for _, tc := range []struct{ name, value, want string }{
		{"DB_PASSWORD", "two\nlines", Mask},
		{"DB_PASSWORD", "$2a$10$abcdef", Mask},
		{"DB_PASSWORD", "$UPERSECRET1", Mask},
		{"DB_PASSWORD", "", ""},
		{"DB_PASSWORD", "${secret.db.password}", "${secret.db.password}"},
		{"TOKEN_FILE", "${NOMAD_SECRETS_DIR}/token", "${NOMAD_SECRETS_DIR}/token"},
		{"DB_URL", "mysql://app:abc@db", "mysql://app:" + Mask + "@db"},
		{"PORT", "80", "80"},
		{"TOKEN_TTL", "1h30m", "1h30m"},
		{"TLS_KEY", "/certs/web.pem", "/certs/web.pem"},
		{"REQUIRE_TOKEN", "Off", "Off"},
		{"DB_PASSWORD", "123456", Mask},
		{"PORT_FORWARD_TOKEN", "123456", Mask},
		{"FILE_STORE_SECRET", "Xk3/9dJq2", Mask},
	} {
		if got := New(nil).Value(tc.name, tc.value); got != tc.want {
			t.Errorf("%s=%q gives %q, want %q", tc.name, tc.value, got, tc.want)
		}
	}
}

func TestArgs(t *testing.T) {
	got := New(nil).Args([]string{"token", "x", "--token", "abc", "-password=abc", "y", "--use-key", "--verbose"})
	want := []string{"token", "x", "--token", Mask, "-password=" + Mask, "y", "--use-key", "--verbose"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWithHidesAJobsSecretsWithoutTheirNames(t *testing.T) {
	job := &api.Job{TaskGroups: []*api.TaskGroup{{Tasks: []*api.Task{{
		Env: map[string]string{"TOKEN": `in "env"&`, "PIN_KEY": "123", "TLS_KEY": "/etc/tls/web.pem", "MODE": "production"},
		Config: map[string]any{
			"args": []any{"--password", "in-args"},
			"auth": []map[string]any{{"password": 20240131}},
		},
		Templates: []*api.Template{{EmbeddedTmpl: new("url = https://app:in%2Dtemplate@db\n")}},
	}}}}}
	plain := New(nil)
	r := plain.With(job, nil).With()
	for _, secret := range []string{`in "env"&`, `in \"env\"&`, "in+%22env%22%26", "in-args", "20240131", "in-template"} {
		if got := r.Text("saw " + secret + "."); got != "saw "+Mask+"." {
			t.Errorf("%q gives %q", secret, got)
		}
		if plain.Text(secret) != secret {
			t.Errorf("With changed its receiver, which hides %q", secret)
		}
	}
	if text := "production: exit 123, cannot read /etc/tls/web.pem"; r.Text(text) != text {
		t.Errorf("%q became %q", text, r.Text(text))
	}
}

func TestAListedNameHidesASettingToo(t *testing.T) {
	if got := New([]string{"licen?e"}).Value("LICENSE", "/etc/4711"); got != Mask {
		t.Errorf("got %q", got)
	}
}

func TestMySQLsPasswordAmongArguments(t *testing.T) {
	if got := New(nil).Args([]string{"-uroot", "-pplum", "shop"}); !slices.Equal(got, []string{"-uroot", Mask, "shop"}) {
		t.Errorf("got %q", got)
	}
	if args := []string{"-update", "-prune"}; !slices.Equal(New(nil).Args(args), args) {
		t.Errorf("got %q", New(nil).Args(args))
	}
}

func TestAKnownSecretIsHiddenInItsEncodings(t *testing.T) {
	const secret = `p<ü>/"m"&???~~~`
	long := strings.Repeat("plum-pear-", 9)
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	var values Values
	values.Add(secret, long)
	ofJob := New(nil).With(&api.Job{Meta: map[string]string{"token": secret, "secret": long}})
	for _, r := range []*Redactor{ofJob, New(nil).WithValues(&values)} {
		for text, want := range map[string]string{
			encode(secret): "@@",
			base64.URLEncoding.EncodeToString([]byte(secret)):       "@@",
			encode("ann:" + secret + "\n"):                          "YW5uOn@@4K",
			encode("anna:" + secret):                                "YW5uYTp@@",
			encode(long)[:76] + "\r\n" + encode(long)[76:] + "\nok": "@@\r\n@@\nok",
			`p\u003cü\u003e/\"m\"\u0026???~~~`:                      "@@",
			`p<\u00fc>/\"m\"&???~~~`:                                "@@",
			`p<\u00fc>\/\"m\"&???~~~`:                               "@@",
		} {
			if got, want := r.Text("a\nsaw "+text), "a\nsaw "+strings.ReplaceAll(want, "@@", Mask); got != want {
				t.Errorf("%q gives %q, want %q", text, got, want)
			}
		}
	}
}

func TestNilHidesNothing(t *testing.T) {
	var r *Redactor
	if r.Secret("password") || r.With(&api.Job{}).Text("token=x") != "token=x" || r.Value("token", "x") != "x" || r.Args([]string{"--token", "x"})[1] != "x" {
		t.Error("something was hidden")
	}
}

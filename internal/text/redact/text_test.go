package redact

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// Each form has @@ where a secret stands. All else in it must stay.
var forms = []string{
	"DB_PASSWORD=@@", "export API_KEY=@@\nPORT=80", "# token = @@", "A=1 TOKEN=@@ B=2", `PASSWORD="@@"`, `password = '@@'`,
	"password: @@\nuser: app", "  - secret: @@\r\n", "password: |\n  @@\n  @@\nuser: app", "token = <<EOT\n@@\nEOT\nport = 80",
	`{"user":"app","password":"@@"}`, `{\"token\":\"@@\"}`, `'api_key' => '@@',`, `$cfg['password'] = '@@';`,
	"<password>@@</password>", "<token><![CDATA[@@]]></token>", "requirepass @@\nport 6379", "auth_token @@", "java -Ddb.password=@@ -jar",
	"app --token @@ --verbose", "app --password=@@ serve", `["--token", "@@"]`, "curl -s -u admin:@@ example.com",
	"Server=db;Password=@@;Database=shop", "CREATE USER app IDENTIFIED BY '@@';", "ALTER ROLE app PASSWORD '@@';",
	"postgres://app:@@@db:5432/shop", "redis://:@@@cache", "app:@@@tcp(db:3306)/shop", "https://example.com/?access_token=@@&page=2",
	`amqp://{{ env "USER" }}:@@@queue/`, "Authorization: Bearer @@", "login failed with password=@@ for app",
	"-----BEGIN RSA PRIVATE KEY-----\n@@\n@@\n-----END RSA PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\n@@",
	"@@\n-----END EC PRIVATE KEY-----", "https://hooks.slack.com/services/@@",
	"- name: SMTP_PASSWORD\n  value: @@\n- name: MODE\n  value: fast", `{"name": "API_TOKEN", "value": "@@"}`, "key: token\nvalue: @@",
	`<add key="ApiKey" value="@@"/><add key="Theme" value="dark"/>`, "<name>db.password</name>\n<value>@@</value>",
	"variable \"token\" {\n  type = string\n  default = \"@@\"\n}", "define( 'AUTH_SALT', '@@' );", `getenv("TOKEN", "@@")`,
	"tokens:\n  - @@\n  - \"@@\"\nport: 80", "tokens:\r\n- @@\r\nhosts:\r\n- web", "  passphrase:\n    @@\n  user: app",
	"passwords:\n  ann: @@\n  ttl: 30s\n  strict: true\nuser: app", "{\n  \"token\":\n    \"@@\",\n  \"user\": \"app\"\n}", "password: @@\n  @@\nuser: app",
	"app --token \\\n  @@ \\\n  --verbose", "machine ftp.example.com login ci password @@ account a",
	"mysqldump -h db -p@@ shop", "mariadb -p@@", "sshpass -p @@ ssh -p 22 host", "redis-cli -h cache -a @@ ping",
	"jdbc:oracle:thin:scott/@@@db:1521/shop", "  stats auth admin:@@\n  stats uri /", "user default on >@@ ~* +@all", "user app on ~cache:* >@@",
	"ENV DB_PASSWORD @@\nENV PORT 80", `SetEnv API_KEY "@@"`, `  proxy_set_header X-Api-Key "@@";`, "fastcgi_param DB_PASSWORD '@@';", `set $api_key "@@";`,
	`[{rabbit, [{default_user, <<"app">>}, {default_pass, <<"@@">>}]}].`, `{password, "@@"}`,
	"- value: fast\n  name: MODE\n- value: @@\n  name: SMTP_PASSWORD", `[{"Value": "@@", "Key": "token"}, {"Value": "dark", "Key": "theme"}]`,
	`<add value='@@' key='ApiKey'/>`, "- name: MODE\n  value: fast\n- name: TOKEN\n  value: @@",
}

func TestEachFormLosesItsSecretAndNothingElse(t *testing.T) {
	r := New(nil)
	for _, form := range forms {
		t.Run(form, rapid.MakeCheck(func(t *rapid.T) {
			secret := rapid.StringMatching(`[A-Za-z][A-Za-z0-9]{2,20}[0-9][a-z]`).Draw(t, "secret")
			in, want := strings.ReplaceAll(form, "@@", secret), strings.ReplaceAll(form, "@@", Mask)
			if got := r.Text(in); got != want {
				t.Fatalf("%q gives %q", in, got)
			}
			if got := r.Text(want); got != want {
				t.Fatalf("a second pass gives %q", got)
			}
		}))
	}
}

func TestAwkwardSecrets(t *testing.T) {
	long := strings.Repeat("a1", 12)
	for in, want := range map[string]string{
		`tokens = ["a", "b"]`:                                     "tokens = [@@]",
		"postgres://app:/9j+@db/shop":                             "postgres://app:@@@db/shop",
		`password = "ab"cd" # x`:                                  `password = "@@" # x`,
		"users=ann:$2y$05$" + long + ",bob:$$apr1$$salt$$" + long: "users=ann:@@,bob:@@",
		`password = "var.q"`:                                      `password = "@@"`,
		"PASSWORD=local.q\ntoken: var.q":                          "PASSWORD=@@\ntoken: @@",
		`run TOKEN='ab'"'"'cd'\''ef' app`:                         `run TOKEN='@@' app`,
		"PASSWORD=4711":                                           "PASSWORD=@@",
		"PASSWORD=ab\\\n  cd\nA=1":                                "PASSWORD=@@\n  @@\nA=1",
		"SECRET_KEY=/Xk3/9dJq2":                                   "SECRET_KEY=@@",
		"password=two words":                                      "password=@@",
		`password = "a \" b" # set by ops`:                        `password = "@@" # set by ops`,
		`token="cut short`:                                        `token="@@`,
		"postgres://app:p@ss/w0rd@db/shop":                        "postgres://app:@@@db/shop",
		"postgres://app:12345@db/shop":                            "postgres://app:@@@db/shop",
		"https://" + long + "@example.com/r":                      "https://@@@example.com/r",
		`password={{ or (env "A") "plain" }}`:                     "password=@@",
		"password=pre${NOMAD_ALLOC_ID}":                           "password=@@",
		"got ghp_" + long + " and hvs." + long:                    "got @@ and @@",
		"eyJ" + long + "." + long + ".x":                          "@@",
	} {
		if got, want := New(nil).Text(in), strings.ReplaceAll(want, "@@", Mask); got != want {
			t.Errorf("%q gives %q, want %q", in, got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"", "PASSWORD=", "password = ${secret.db.password}", "TOKEN=$VAULT_TOKEN",
		`PASSWORD={{ with nomadVar "nomad/jobs/web" }}{{ .password }}{{ end }}`, `{{ key "shop/mode" }}`,
		`postgres://app:{{ .Data.password }}@db/shop`, "https://example.com:8443/a@b", "git@example.com:shop/jobs.git",
		"/run/secrets:/secrets", "proxy_pass http://web;", "secret {", "use_token: true",
		"Nomad refused the token: set NOMAD_TOKEN", "read the key: permission denied", "ACL token not found",
		"ssl_key /etc/tls/web.key;", "server_tokens off;", "TOKEN_TTL=3600", "key_buffer_size = 16M", "max_tokens: 4096", "USE_AUTH=0",
		"PASSWORD_FILE=conf/db.txt", "tls_key: ./web.pem", "DB_PASSWORD = var.db_password", "token = local.tokens.ci\n        ^^^^^",
		"mysql -h db -P3306 -p shop", `mysql -p"$DB_PASSWORD"`, "mkdir /var/lib/mysql && cp -pr a b", "rewrite ^ /$1$2$3$4$5;", "login with password failed",
		"could not read the token:\n  permission denied", "PASSWORD=\nPORT=80",
		`KEY_FILE=C:\Program Files\web\tls.key`, "proxy_set_header Authorization $http_authorization;", "set NOMAD_TOKEN first", "ENV API_KEY\nENV PORT 80",
		"-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
	} {
		if got := New(nil).Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAnyTextKeepsItsLines(t *testing.T) {
	pieces := strings.Fields(`password token --key = : " ' \ \" {{ }} [ ] <<EOT EOT | :// @ < > </ x é ; & -----BEGIN PRIVATE KEY-----`)
	piece := rapid.SampledFrom(append(pieces, " ", " ", "\n", "\n", "\r\n", "\xff"))
	rapid.Check(t, func(t *rapid.T) {
		for _, parts := range rapid.SliceOfN(rapid.SliceOf(piece), 50, 50).Draw(t, "texts") {
			in := strings.Join(parts, "")
			if out := New(nil).Text(in); strings.Count(out, "\n") != strings.Count(in, "\n") {
				t.Fatalf("%q gives %q", in, out)
			}
		}
	})
}

func BenchmarkText(b *testing.B) {
	for _, unit := range []string{"listen 8080; # an ordinary line\n", "password=x\n", "key>", "a://b:", "key=[\"", "key={{", `key={"`, "<key>", "key=a "} {
		for _, size := range []int{16 << 10, 256 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					New(nil).Text(text)
				}
			})
		}
	}
}

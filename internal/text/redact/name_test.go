package redact

import (
	"strings"
	"testing"
)

func TestSecretNames(t *testing.T) {
	r := New([]string{"*_DSN", "licen[sc]e", "odd["})
	for name := range strings.FieldsSeq(`password DB_PASSWORD DBPASSWORD PassWord MYSQL_ROOT_PASSWD db.pass MYSQL_PWD passphrase
		token GITHUB_TOKEN authToken X-Vault-Token tokens apiKey APIKey SSHKEY aws_access_key_id key KEY2 clientSecret
		SECRET_KEY_BASE credentials GOOGLE_CREDS BASIC_AUTH Authorization Cookie HASH_SALT GITHUB_PAT
		SENTRY_DSN sentry_dsn a/b_DSN LICENSE odd[`) {
		if !r.Secret(name) {
			t.Errorf("%s should be secret", name)
		}
	}
	for name := range strings.FieldsSeq(`PORT image KEYBOARD KEYCLOAK_URL monkey VALKEY_HOST BYPASS_CACHE PWD OLDPWD proxy_pass
		AUTH_URL author PATH passenger tokenizer secretary DSN_HOST 123 _ KeyError jwt.InvalidTokenError BadCredentialsException`) {
		if r.Secret(name) {
			t.Errorf("%s should not be secret", name)
		}
	}
}

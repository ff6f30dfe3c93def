package sops

import (
	"fmt"
	"strings"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

const metadataKey = "sops"

// metadata is the entry that sops adds to a file. What is not listed here never reaches
// sops, so a key service of a later release is unused until it has been looked at.
type metadata struct {
	keyGroup        `yaml:",inline"`
	KeyGroups       []keyGroup `yaml:"key_groups,omitempty"`
	ShamirThreshold int        `yaml:"shamir_threshold,omitempty"`

	LastModified string `yaml:"lastmodified"`
	MAC          string `yaml:"mac"`
	Version      string `yaml:"version"`

	MACOnlyEncrypted        bool   `yaml:"mac_only_encrypted,omitempty"`
	EncryptedSuffix         string `yaml:"encrypted_suffix,omitempty"`
	UnencryptedSuffix       string `yaml:"unencrypted_suffix,omitempty"`
	EncryptedRegex          string `yaml:"encrypted_regex,omitempty"`
	UnencryptedRegex        string `yaml:"unencrypted_regex,omitempty"`
	EncryptedCommentRegex   string `yaml:"encrypted_comment_regex,omitempty"`
	UnencryptedCommentRegex string `yaml:"unencrypted_comment_regex,omitempty"`
}

type keyGroup struct {
	Age    []key `yaml:"age,omitempty"`
	PGP    []key `yaml:"pgp,omitempty"`
	AWS    []key `yaml:"kms,omitempty"`
	Google []key `yaml:"gcp_kms,omitempty"`
	Huawei []key `yaml:"hckms,omitempty"`
	Azure  []key `yaml:"azure_kv,omitempty"`
	Vault  []key `yaml:"hc_vault,omitempty"`
}

// A key has the fields of every key service.
type key struct {
	Enc       string `yaml:"enc"`
	CreatedAt string `yaml:"created_at,omitempty"`

	Recipient   string `yaml:"recipient,omitempty"`
	Fingerprint string `yaml:"fp,omitempty"`
	ResourceID  string `yaml:"resource_id,omitempty"`
	KeyID       string `yaml:"key_id,omitempty"`

	ARN        string            `yaml:"arn,omitempty"`
	Role       string            `yaml:"role,omitempty"`
	Context    map[string]string `yaml:"context,omitempty"`
	AWSProfile string            `yaml:"aws_profile,omitempty"`

	VaultURL string `yaml:"vault_url,omitempty"`
	Name     string `yaml:"name,omitempty"`
	Version  string `yaml:"version,omitempty"`

	VaultAddress string `yaml:"vault_address,omitempty"`
	EnginePath   string `yaml:"engine_path,omitempty"`
	KeyName      string `yaml:"key_name,omitempty"`
}

var (
	// The region of an ARN becomes part of a host name.
	awsKey    = pattern.Lazy(`^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d+:(key|alias)/[\w/-]+$`)
	azureHost = pattern.Lazy(`^https://[a-zA-Z0-9-]+\.(vault|managedhsm)\.(azure\.net|azure\.cn|usgovcloudapi\.net)(:443)?/?$`)
	// No part starts with a dot: with "..", a file could call any route of Vault with the caller's token.
	vaultRoute = pattern.Lazy(`^[\w-][\w.-]*(/[\w-][\w.-]*)*/decrypt/[\w-][\w.-]*$`)
)

// keep returns the allowed keys of a group, and counts them. age and PGP keys need no network,
// and the addresses of Google and Huawei do not come from the file.
func (in *Input) keep(g keyGroup, vaultAddress string) keyGroup {
	g.AWS = in.allowed(g.AWS, refuseAWS)
	g.Azure = in.allowed(g.Azure, refuseAzure)
	g.Vault = in.allowed(g.Vault, func(k key) string { return refuseVault(k, vaultAddress) })
	for _, keys := range [][]key{g.Age, g.PGP, g.AWS, g.Google, g.Huawei, g.Azure, g.Vault} {
		in.Keys += len(keys)
	}
	in.UsesVault = in.UsesVault || len(g.Vault) > 0
	return g
}

func (in *Input) allowed(keys []key, refuse func(key) string) (kept []key) {
	for _, k := range keys {
		if reason := refuse(k); reason != "" {
			in.Refused = append(in.Refused, reason)
		} else {
			kept = append(kept, k)
		}
	}
	return kept
}

func refuseAWS(k key) string {
	if !awsKey().MatchString(k.ARN) {
		return fmt.Sprintf("the key %.200q was not tried, since that is not the ARN of an AWS KMS key", k.ARN)
	}
	return ""
}

func refuseAzure(k key) string {
	if !azureHost().MatchString(k.VaultURL) {
		return fmt.Sprintf("the key at %.200q was not tried, since that is not an address of Azure Key Vault", k.VaultURL)
	}
	return ""
}

func refuseVault(k key, callers string) string {
	switch route := k.EnginePath + "/decrypt/" + k.KeyName; {
	case callers == "" || strings.TrimRight(k.VaultAddress, "/") != strings.TrimRight(callers, "/"):
		return fmt.Sprintf("the Vault key at %.200q was not tried, since your Vault token goes only to VAULT_ADDR", k.VaultAddress)
	case !vaultRoute().MatchString(route):
		return fmt.Sprintf("the Vault key %.200q was not tried, since that is not the path of a transit key", route)
	}
	return ""
}

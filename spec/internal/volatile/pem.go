package volatile

import (
	"crypto/x509"
	"encoding/base64"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jobctl/jobctl/internal/text/pattern"
)

// pemBlock finds a key or certificate, also when it is indented. Its body is group 2.
var pemBlock = pattern.Lazy(`(-----BEGIN [A-Z ]+-----)([A-Za-z0-9+/=\s]+)-----END`)

// withoutGeneratedPEM empties, in all the texts, each PEM block that differs among the
// samples. Generated ones differ even in their number of lines.
func withoutGeneratedPEM(want, live string, samples []string) (string, string, []string) {
	blocks := pemBlock().FindAllString(want, -1)
	generated := make([]bool, len(blocks))
	for _, sample := range samples {
		for i, block := range pemBlock().FindAllString(sample, len(blocks)) {
			generated[i] = generated[i] || block != blocks[i]
		}
	}
	if !slices.Contains(generated, true) {
		return want, live, samples
	}
	empty := func(text string) string {
		i := -1
		return pemBlock().ReplaceAllStringFunc(text, func(block string) string {
			i++
			if i < len(generated) && generated[i] {
				return pemBlock().ReplaceAllString(block, "$1")
			}
			return block
		})
	}
	emptied := make([]string, len(samples))
	for i, sample := range samples {
		emptied[i] = empty(sample)
	}
	return empty(want), empty(live), emptied
}

// A request is what a template says of a certificate that it generates.
type request struct {
	subject, issuer string
	names           []string
	validity        time.Duration
	authority       bool
}

// sameCertificates reports whether the certificates in both texts were asked for alike.
func sameCertificates(want, live string) bool {
	return reflect.DeepEqual(requests(want), requests(live))
}

func requests(text string) (found []request) {
	for _, block := range pemBlock().FindAllStringSubmatch(text, -1) {
		der, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(block[2]), ""))
		c, err := x509.ParseCertificate(der)
		if err != nil {
			continue
		}
		r := request{c.Subject.String(), c.Issuer.String(), c.DNSNames, c.NotAfter.Sub(c.NotBefore).Round(time.Hour), c.IsCA}
		for _, ip := range c.IPAddresses {
			r.names = append(r.names, ip.String())
		}
		found = append(found, r)
	}
	return found
}

// Package prometheus asks a Prometheus server for one number.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Config says where the server is, and how to log in.
type Config struct {
	URL string
	// Token is a bearer token. Username and Password, or those in the URL, are for basic auth.
	Token              string
	Username, Password string
}

// A Client asks one server. It is safe for concurrent use.
type Client struct {
	api v1.API
	// fault is why there is no api.
	fault error
}

// timeout is short, since a job's loop looks at nothing else meanwhile.
const timeout = 10 * time.Second

// New returns nil if the config has no URL. If it fails Check, so does every query.
func New(c Config) *Client {
	if c.URL == "" {
		return nil
	}
	address, login, err := c.parse()
	if err != nil {
		return &Client{fault: err}
	}
	client, err := api.NewClient(api.Config{Address: address.String(), RoundTripper: login})
	return &Client{api: v1.NewAPI(client), fault: err}
}

// Check reports what is wrong with a config. It quotes none of it.
func (c Config) Check() error {
	if c.URL == "" {
		return nil
	}
	_, _, err := c.parse()
	return err
}

// parse takes the credentials out of the URL, so that no error can show them.
func (c Config) parse() (*url.URL, login, error) {
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, login{}, errors.New("the address of Prometheus must be a URL, such as https://prometheus.example.com:9090")
	}
	if address.User != nil && c.Username == "" {
		c.Username = address.User.Username()
		c.Password, _ = address.User.Password()
	}
	address.User = nil
	if c.Token != "" && c.Username != "" {
		return nil, login{}, errors.New("there is both a bearer token and a user name for Prometheus; keep one")
	}
	return address, login{c, address.Scheme + "://" + address.Host}, nil
}

// login adds the credentials to requests for the server, and to none that it redirects elsewhere.
type login struct {
	Config
	origin string
}

func (l login) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	switch {
	case r.URL.Scheme+"://"+r.URL.Host != l.origin:
	case l.Token != "":
		r.Header.Set("Authorization", "Bearer "+l.Token)
	case l.Username != "":
		r.SetBasicAuth(l.Username, l.Password)
	}
	return api.DefaultRoundTripper.RoundTrip(r)
}

// Value returns the one number that a query gives now, by the server's clock.
func (c *Client) Value(ctx context.Context, query string) (float64, error) {
	if c.fault != nil {
		return 0, c.fault
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, _, _, err := c.api.Query(ctx, query, time.Time{})
	if err != nil {
		return 0, explain(err)
	}
	switch r := result.(type) {
	case *model.Scalar:
		return float64(r.Value), nil
	case model.Vector:
		return only(r)
	}
	return 0, errors.New("the query gives a range or a string, and not one number")
}

func only(series model.Vector) (float64, error) {
	switch {
	case len(series) == 0:
		return 0, errors.New("the query gives no data")
	case len(series) > 1:
		return 0, fmt.Errorf("the query gives %d series; make them one with sum() or max()", len(series))
	case series[0].Histogram != nil:
		return 0, errors.New("the query gives a histogram; use histogram_quantile()")
	}
	return float64(series[0].Value), nil
}

func explain(err error) error {
	if refusal, ok := errors.AsType[*v1.Error](err); ok {
		if refusal.Msg == "client error: 401" || refusal.Msg == "client error: 403" {
			return fmt.Errorf("no access to Prometheus (%s); check its token or password", refusal.Msg)
		}
		return fmt.Errorf("an error from Prometheus: %s", refusal.Msg)
	}
	// The URL may have a secret in its query string.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("no answer from Prometheus: %w", err)
}

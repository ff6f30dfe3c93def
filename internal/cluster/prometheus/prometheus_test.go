package prometheus

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Prometheus itself takes no bearer token: a proxy in front of it does.
func TestCredentialsReachOnlyTheServer(t *testing.T) {
	var sent, sentElsewhere string
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sentElsewhere = r.Header.Get("Authorization")
		fmt.Fprint(w, `{"status":"success","data":{"resultType":"scalar","result":[1,"7"]}}`)
	}))
	defer elsewhere.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent = r.Header.Get("Authorization")
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	}))
	defer proxy.Close()
	for config, want := range map[Config]string{
		{URL: proxy.URL}:                                     "",
		{URL: proxy.URL, Token: "t"}:                         "Bearer t",
		{URL: proxy.URL, Username: "a", Password: "b"}:       "Basic YTpi",
		{URL: strings.Replace(proxy.URL, "//", "//a:b@", 1)}: "Basic YTpi",
	} {
		value, err := New(config).Value(t.Context(), "7")
		if value != 7 || err != nil || sent != want || sentElsewhere != "" {
			t.Errorf("%+v gives %v (%v), and sent %q and then %q", config, value, err, sent, sentElsewhere)
		}
	}
}

func TestErrorsShowNoCredentials(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	host := closed.Listener.Addr().String()
	for _, config := range []Config{
		{URL: "http://a:hunter2@" + host + "?key=hunter2"},
		{URL: "a:hunter2@" + host},
		{URL: "http://a:hunter2%@" + host},
		{URL: closed.URL, Token: "hunter2\nx"},
		{URL: closed.URL, Token: "hunter2", Username: "a"},
	} {
		if _, err := New(config).Value(t.Context(), "1"); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gives the error %v", config, err)
		}
	}
}

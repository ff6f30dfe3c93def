package diff

import (
	"slices"
	"strings"
	"testing"
)

var findable = []Key{
	{"", "default", "web"}, {"", "shop", "web"}, {"", "shop", "team/api"}, {"", "default", "shop/cart"}, {"", "shop", "cart"},
	{"eu", "shop", "db"}, {"us", "shop", "db"}, {"", "shop", "webhook"},
}

func TestANameMeansOneJobOrListsTheChoices(t *testing.T) {
	for _, tc := range []struct {
		name    string
		within  Key
		want    Key
		choices string
	}{
		{name: "webhook", within: Key{Namespace: "other"}, want: Key{"", "shop", "webhook"}},
		{name: "web", choices: "default/web or shop/web"},
		{name: "web", within: Key{Namespace: "shop"}, want: Key{"", "shop", "web"}},
		{name: "default/web", within: Key{Namespace: "shop"}, want: Key{"", "default", "web"}},
		{name: "team/api", want: Key{"", "shop", "team/api"}},
		{name: "shop/team/api", want: Key{"", "shop", "team/api"}},
		{name: "shop/cart", choices: "default/shop/cart or shop/cart --namespace shop"},
		{name: "shop/cart", within: Key{Namespace: "shop"}, want: Key{"", "shop", "cart"}},
		{name: "db", choices: "shop/db --region eu or shop/db --region us"},
		{name: "db", within: Key{Region: "us"}, want: Key{"us", "shop", "db"}},
	} {
		got, err := onlyOne(named(findable, tc.name, tc.within), tc.name)
		if got != tc.want || (err != nil && !strings.HasSuffix(err.Error(), ": "+tc.choices)) {
			t.Errorf("%q within %+v: got %+v, %v", tc.name, tc.within, got, err)
		}
	}
}

func TestNearNames(t *testing.T) {
	for name, want := range map[string][]string{
		"WEB":       {"shop/web", "web", "shop/webhook"},
		"webhok":    {"shop/webhook"},
		"prod/cart": {"shop/cart"},
		"x":         nil,
		"postgres":  nil,
	} {
		if got := nearNames(name, findable); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

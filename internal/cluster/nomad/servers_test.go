package nomad

import (
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
)

func TestServerVersions(t *testing.T) {
	for name, tc := range map[string]struct {
		members  []string // build, status and region
		any, all bool     // from 1.11.0
	}{
		"unknown":                       {nil, false, false},
		"old":                           {[]string{"1.9.7 alive eu"}, false, false},
		"new":                           {[]string{"1.11.0 alive eu", "2.0.1 alive eu"}, true, true},
		"in an upgrade":                 {[]string{"1.11.3 alive eu", "1.10.5 alive eu"}, true, false},
		"enterprise":                    {[]string{"1.11.0+ent alive eu"}, true, true},
		"a prerelease":                  {[]string{"1.11.0-beta.1 alive eu"}, true, true},
		"a failed server may come back": {[]string{"1.9.7 alive eu", "1.11.3 failed eu"}, true, false},
		"one that left does not":        {[]string{"1.9.7 left eu", "1.11.3 alive eu"}, true, true},
		"another region":                {[]string{"1.9.7 alive eu", "1.11.3 alive us"}, false, false},
		"a build that is no version":    {[]string{"custom alive eu"}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			var members api.ServerMembers
			for _, member := range tc.members {
				f := strings.Fields(member)
				members.Members = append(members.Members, &api.AgentMember{Status: f[1], Tags: map[string]string{"build": f[0], "region": f[2]}})
			}
			s := summarize(members, "eu")
			if s.AnyFrom("1.11.0") != tc.any || s.AllFrom("1.11.0") != tc.all {
				t.Errorf("servers from %v to %v: any is %t and all is %t, want %t and %t", s.Oldest, s.Newest, s.AnyFrom("1.11.0"), s.AllFrom("1.11.0"), tc.any, tc.all)
			}
		})
	}
}

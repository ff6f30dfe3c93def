package spec_test

import (
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/jobctl/jobctl/spec"
)

const packTemplate = "pack/templates/web.nomad.tpl"

// packOf is a project with one instance of a pack that has this template.
func packOf(template string, more files) files {
	f := files{
		"web.instance.hcl":  `source = "pack"`,
		"pack/metadata.hcl": "app { url = \"https://example.com\" }\npack {\nname = \"shop\"\nversion = \"1.2\"\n}",
		packTemplate:        template,
	}
	maps.Copy(f, more)
	return f
}

// printing is a template whose meta.x holds what some actions print. They are on line 3.
func printing(actions string) string { return job("web", "meta = { x = <<EOT", actions, "EOT", "}") }

func printed(s *spec.Spec) string { return strings.TrimSuffix(s.Job.Meta["x"], "\n") }

func TestTemplateFunctionsGiveOneResultForOneCommit(t *testing.T) {
	t.Parallel()
	for actions, want := range map[string]string{
		`[[ keys (dict "c" 1 "a" 2 "d" 3 "b" 4) ]] [[ values (dict "c" 1 "a" 2 "b" 4) ]]`:    "[a b c d] [2 4 1]",
		`[[ date "2006-01-02 15:04 MST" 86400 ]] [[ dateInZone "15" 0 "Asia/Tokyo" ]]`:       "1970-01-02 00:00 UTC 09",
		`[[ (toDate "1" "11").Format "Jan" ]] [[ "Jan" | (toDate "1" "2").Format | upper ]]`: "Nov FEB",
		`[[ toDate "2006-01-02" "1970-01-03" | unixEpoch ]]`:                                 "172800",
		`[[ encryptAES "key" "plain" | decryptAES "key" ]]`:                                  "plain",
		`[[ eq (encryptAES "key" "plain") (encryptAES "key" "plain") ]]`:                     "true",
		`[[ $d := dict "a" 1 ]][[ $_ := merge $d (dict "a" 2 "b" 3) ]][[ toJson $d ]]`:       `{"a":1,"b":3}`,
		`[[ $d := dict ]][[ $in := dict "x" $d ]][[ merge $d $in $in | toJson ]]`:            `{"x":{}}`,
		`[[ range $i := 5 ]][[ if eq $i 3 ]][[ break ]][[ end ]][[ $i ]][[ end ]]`:           "012",
		`[[ printf "%03d|%-3s|%[1]d" 7 "a" ]] [[ regexReplaceAll "a+" "baac" "-" ]]`:         "007|a  |7 b-c",
		`[[ range 2000 ]][[ $_ := sha256sum "a" ]][[ end ]][[ repeat 1000 "ab" | len ]]`:     "2000",
	} {
		s := only(t, packOf(printing(actions), nil), spec.Options{})
		equal(t, printed(s), want)
		equal(t, s.Volatile(), false)
	}
}

func TestRandomAndClockValuesKeepTheirLiveValue(t *testing.T) {
	t.Parallel()
	for _, actions := range []string{
		`[[ uuidv4 ]]`, `[[ randAlphaNum 12 ]] [[ randNumeric 3 ]] [[ randAlpha 4 | b64enc ]]`, `[[ randBytes 10 ]]`,
		`[[ randInt 1 100000 ]]`, `[[ shuffle "abcdefgh" ]]`, `[[ now ]]`, `[[ now | unixEpoch ]] [[ ago 0 ]]`,
		`[[ htpasswd "ann" "open" ]]`, `[[ genPrivateKey "ecdsa" ]]`,
		`[[ $c := genSelfSignedCertWithKey "web" nil nil 30 (genPrivateKey "ecdsa") ]][[ $c.Cert | indent 2 ]][[ $c.Key | b64enc ]]`,
		`[[ uuidv4 ]] ${uuidv4()}`,
	} {
		t.Run(actions, func(t *testing.T) {
			t.Parallel()
			live := only(t, packOf(printing("a "+actions), nil), spec.Options{})
			again := only(t, packOf("# [[ uuidv4 ]]\n"+printing("a "+actions), nil), spec.Options{})
			equal(t, again.Volatile(), true)
			equal(t, again.Hash(), live.Hash())
			equal(t, again.KeepLive(live.Job).Meta, live.Job.Meta)

			changed := only(t, packOf(printing("b "+actions), nil), spec.Options{})
			equal(t, changed.Hash() == live.Hash(), false)
			equal(t, changed.KeepLive(live.Job).Meta, changed.Job.Meta)
		})
	}
}

func TestAnOldTimeIsKept(t *testing.T) {
	t.Parallel()
	for layout, old := range map[string]string{"2006-01-02T15:04:05Z07:00": "2019-12-31T00:00:09Z", "Monday, January 2": "Friday, May 3", "20060102": "20200101"} {
		s := only(t, packOf(printing(`at [[ now | date "`+layout+`" ]].`), nil), spec.Options{})
		live := only(t, files{"web.nomad": printing("at " + old + ".")}, spec.Options{})
		equal(t, s.KeepLive(live.Job).Meta, live.Job.Meta)
	}
}

func TestALiveHashOrCertificateOfOtherInputsIsNotKept(t *testing.T) {
	t.Parallel()
	for _, actions := range []string{
		`[[ bcrypt "one" ]]`,
		`[[ (genSelfSignedCertWithKey "one" nil nil 30 (genPrivateKey "ecdsa")).Cert ]]`,
		`[[ (genSelfSignedCertWithKey "web" nil (list "one") 30 (genPrivateKey "ecdsa")).Cert | b64enc ]]`,
	} {
		live := only(t, packOf(printing(actions), nil), spec.Options{})
		s := only(t, packOf(printing(strings.Replace(actions, "one", "two", 1)), nil), spec.Options{})
		equal(t, s.Hash() == live.Hash(), false)
		equal(t, s.KeepLive(live.Job).Meta, s.Job.Meta)
	}
}

func TestARandomValueInACommentChangesNothing(t *testing.T) {
	t.Parallel()
	s := only(t, packOf("# [[ now ]] [[ uuidv4 ]]\n"+job("web"), nil), spec.Options{})
	equal(t, s.Volatile(), false)
	equal(t, s.Hash(), only(t, files{"web.nomad": job("web")}, spec.Options{}).Hash())
}

func TestTemplatesNeverSeeTheEnvironmentOfTheProcess(t *testing.T) {
	t.Setenv("NOMAD_TOKEN", "s3cr3t-token")
	f := packOf(printing(`[[ env "TAG" ]]|[[ env "NOMAD_TOKEN" ]]|[[ expandenv "$TAG$NOMAD_TOKEN" ]]`), nil)
	opts := spec.Options{Environ: []string{"TAG=v1234", "NOMAD_TOKEN=s3cr3t-token"}, AllowEnv: []string{"TAG"}}
	equal(t, printed(only(t, f, opts)), "v1234||v1234")
	faults(t, load(t, f, opts).Warnings, packTemplate+":3: the environment variable NOMAD_TOKEN is empty in templates; to let them read it, pass --allow-env NOMAD_TOKEN")
}

func TestTemplateErrorsNameTheirOwnLine(t *testing.T) {
	t.Parallel()
	helpers := files{"pack/templates/_helpers.tpl": "[[ define \"bad\" ]]\n\n  prioriti = 1\n[[ end ]]\n[[ define \"fails\" ]]\n[[ fail \"no way\" ]][[ end ]]"}
	for template, want := range map[string]string{
		job("web", "[[ range 5 ]]", "# a line", "[[ end ]]", "prioriti = 1"): "web.nomad.tpl:5: In the rendered jobspec",
		job("web", "[[- /* a", "b */ -]]", "", `priority = [[ "x" ]] 1`):     "web.nomad.tpl:5: In the rendered jobspec",
		job("web", `# [[ (dict).a ]][[ (dict).b ]]`, "a = 1", "# end"):       "web.nomad.tpl:3: In the rendered jobspec",
		job("web", `[[ template "bad" . ]]`):                                 "_helpers.tpl:3: In the rendered jobspec",
		job("web", `[[ template "fails" . ]]`):                               "_helpers.tpl:6: The template failed: fail: no way",
		job("web", "", `[[ template "absent" . ]]`):                          `web.nomad.tpl:3: The template failed: template "absent" not defined`,
		job("web", "", `[[ tpl "\n\n\n\n[[ fail \"inner\" ]]" . ]]`):         "web.nomad.tpl:3: The template failed: fail: inner",
		job("web", "", "[[ qoute 1 ]]"):                                      `web.nomad.tpl:3: there is no function "qoute"`,
		job("web", "[[ if 1 ]]"):                                             "the template is not valid: an if, range, with or define has no [[ end ]]",
		job("web", "[[ 1 ", "", ""):                                          "web.nomad.tpl:5: the template is not valid",
		job("web", `[[ getHostByName "localhost" ]]`):                        ":2: The template failed: getHostByName: it reads DNS, and a job must come from Git alone",
		job("web", `[[ nomadVariable "a" "b" ]]`):                            "nomadVariable: it reads Nomad's Variables",
		job("web", `[[ fileContents "../../outside" ]]`):                     "it is outside the repository",
		job("web", `[[ fileRelative "../.git/config" . ]]`):                  "it is inside .git",
		job("web-[[ randAlpha 8 ]]"):                                         "the job's ID has a random or clock value",
		"\xff\xfej\x00o\x00b\x00":                                            "save it as UTF-8",
	} {
		faults(t, load(t, packOf(template, helpers), spec.Options{}).Errors, want)
	}
}

func TestTemplateErrorsShowNoGivenValue(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2"
	opts := spec.Options{Environ: []string{"FROM_ENV=" + secret}, AllowEnv: []string{"FROM_ENV"}}
	for _, line := range []string{`[[ fail VALUE ]]`, `[[ range VALUE ]][[ end ]]`, `priority = [[ VALUE ]] 1`, `update { stagger = "[[ VALUE ]]" }`, `[[ VALUE ]] = 1`} {
		for _, f := range []files{
			packOf(job("web", strings.ReplaceAll(line, "VALUE", `(env "FROM_ENV")`)), nil),
			packOf(job("web", strings.ReplaceAll(line, "VALUE", `(var "word" .)`)), files{"pack/variables.hcl": `variable "word" {}`, "web.vars.hcl": `word = "` + secret + `"`}),
			levantOf(job("web", strings.ReplaceAll(line, "VALUE", `.db.word`)), files{"levant.yml": "db: {word: " + secret + "}"}),
		} {
			errs := load(t, f, opts).Errors
			if len(errs) == 0 || strings.Contains(errs[0].Message+errs[0].Excerpt, "hunter2") {
				t.Errorf("%s: got %#v, want an error without the value", line, errs)
			}
		}
	}
}

func TestATemplateThatRunsAwayIsRefused(t *testing.T) {
	const work, size, depth = "past the limit on work", "past the limit of 8 MiB", "past the limit of 200 levels"
	for actions, want := range map[string]string{
		`[[ range 9000000000000 ]][[ end ]]`:                                                         work,
		`[[ range until 9000 ]][[ range until 9000 ]][[ end ]][[ end ]]`:                             work,
		`[[ range 9000000000 ]]` + strings.Repeat("x", 999) + `[[ end ]]`:                            size,
		`[[ define "a" ]][[ template "a" ]][[ end ]][[ template "a" ]]`:                              depth,
		`[[ $t := "[[ tpl . . ]]" ]][[ tpl $t $t ]]`:                                                 depth,
		`[[ $s := "x" ]][[ range 99 ]][[ $s = print $s $s ]][[ end ]]`:                               size,
		`[[ $l := list 1 ]][[ range 99 ]][[ $l = list $l $l ]][[ end ]][[ $l ]]`:                     size,
		`[[ $d := dict ]][[ $_ := set $d "self" $d ]][[ $d ]]`:                                       size,
		`[[ repeat 2000000000 "ab" ]]`:                                                               size,
		`[[ $t := toDate "1" "11" ]][[ $s := "1 1" ]][[ range 99 ]][[ $s = $t.Format $s ]][[ end ]]`: size,
		`[[ semverCompare (repeat 999999 ">1,") "1" ]]`:                                              size,
		`[[ tpl (repeat 130000 "[[if 1]]") . ]]`:                                                     "more than the limit of 20000 tags",
		`[[ until 2000000000 ]]`:                                                                     size,
		`[[ untilStep 0 9223372036854775807 4611686018427387904 ]]`:                                  size,
		`[[ seq 1 2 2000000000 ]]`:                                                                   size,
		`[[ indent 2000000000 "a" ]]`:                                                                size,
		`[[ randAlpha 2000000000 ]]`:                                                                 size,
		`[[ printf "%999999d" (until 9999) ]]`:                                                       size,
		`[[ printf (repeat 9999 "%[1]s") (repeat 999999 "a") ]]`:                                     size,
		`[[ $s := repeat 99999 "a" ]][[ replace "a" $s $s ]]`:                                        size,
		`[[ $s := repeat 99999 "a" ]][[ regexReplaceAll "a" $s $s ]]`:                                size,
		`[[ join (repeat 99999 "a") (until 99999) ]]`:                                                size,
		`[[ regexFindAll "a.*b|a" (repeat 999999 "a") -1 ]]`:                                         work,
		`[[ uniq (until 99999) ]]`:                                                                   work,
		`[[ range 99 ]][[ genPrivateKey "rsa" ]][[ end ]]`:                                           work,
		`[[ range 99 ]][[ genCA "a" 1 ]][[ end ]]`:                                                   work,
		`[[ range 99 ]][[ bcrypt "a" ]][[ end ]]`:                                                    work,
		`[[ ` + strings.Repeat("(not ", 300) + `1` + strings.Repeat(")", 300) + ` ]]`:                "nested too deeply",
	} {
		t.Run(actions[:min(len(actions), 60)], func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			p := load(t, packOf(printing(actions), files{"other.nomad": job("other")}), spec.Options{})
			runtime.ReadMemStats(&after)
			faults(t, p.Errors, want)
			contains(t, p.Errors[0], packTemplate+":3:")
			equal(t, ids(p.Specs), []string{"default/other"})
			if made := (after.TotalAlloc - before.TotalAlloc) >> 20; made > 500 {
				t.Errorf("it allocated %d MiB", made)
			}
		})
	}
}

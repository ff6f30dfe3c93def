package validate

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/job/compare"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/spec"
)

const (
	batch    = `type = "batch"; `
	system   = `type = "system"; `
	httpPort = `network { port "http" {} }; `
	timed    = `interval = "5s"; timeout = "1s"`
)

// mistakes maps the start of the one message that each sample must get.
var mistakes = map[string]sample{
	`type "servcie" is unknown`:                     {job: `type = "servcie"`},
	`type "bacth" is unknown`:                       {job: `type = "bacth"; periodic { cron = "@daily" }`},
	`the ID has a space`:                            {job: `id = "my web"`},
	`priority is -1`:                                {job: `priority = -1`},
	`datacenters has an empty name`:                 {job: `datacenters = [""]`},
	`group[idle]: it has no task`:                   {job: `group "idle" {}`},
	`more than one group is named "app"`:            {job: `group "app" { task "b" { driver = "exec" } }`},
	`periodic: a service job cannot`:                {job: `periodic { cron = "@daily" }`},
	`periodic: "61 * * * *" is not a cron`:          {job: batch + `periodic { cron = "61 * * * *" }`},
	`periodic: "nightly" is not a cron`:             {job: batch + `periodic { crons = ["@daily", "nightly"] }`},
	`periodic: it has no schedule`:                  {job: batch + `periodic { prohibit_overlap = true }`},
	`periodic: both cron and crons`:                 {job: batch + `periodic { cron = "@daily"; crons = ["@hourly"] }`},
	`periodic: time_zone "Berlin"`:                  {job: batch + `periodic { cron = "@daily"; time_zone = "Berlin" }`},
	`parameterized: a service job cannot`:           {job: `parameterized {}`},
	`parameterized: payload "yes"`:                  {job: batch + `parameterized { payload = "yes" }`},
	`parameterized: "a" is in both`:                 {job: batch + `parameterized { meta_required = ["a"]; meta_optional = ["a"] }`},
	`constraint[${node.class}]: operator "like"`:    {job: `constraint { attribute = "${node.class}"; operator = "like"; value = "a" }`},
	`constraint[${node.class}]: the value is not a`: {job: `constraint { attribute = "${node.class}"; regexp = "(" }`},
	`constraint[${node.class}]: "new" is not a`:     {job: `constraint { attribute = "${node.class}"; version = "new" }`},
	`constraint[${node.class}]: the operator = has`: {job: `constraint { attribute = "${node.class}" }`},
	`constraint: attribute is not set`:              {job: `constraint { value = "a" }`},
	`affinity[${node.class}]: a system job`:         {job: system + `affinity { attribute = "${node.class}"; value = "a" }`},
	`affinity[${node.class}]: weight is 120`:        {job: `affinity { attribute = "${node.class}"; value = "a"; weight = 120 }`},
	`spread[${node.class}]: the targets add up`:     {job: `spread { attribute = "${node.class}"; target "a" { percent = 60 }; target "b" { percent = 60 } }`},

	`update: healthy_deadline (15m) must be shorter than progress_deadline (10m)`:          {job: `update { healthy_deadline = "15m" }; group "b" { task "b" { driver = "exec" } }`},
	`update: min_healthy_time (5m) must be shorter than healthy_deadline (5m)`:             {job: `update { min_healthy_time = "5m" }`},
	`group[app].update: healthy_deadline (8m) must be shorter than progress_deadline (6m)`: {job: `update { healthy_deadline = "8m" }`, group: `update { progress_deadline = "6m" }`},

	`update: auto_promote has no canary`:           {job: `update { auto_promote = true }`},
	`update: health_check "http"`:                  {job: `update { health_check = "http" }`},
	`update: a batch job cannot`:                   {job: batch + `update { max_parallel = 1 }`},
	`migrate: a system job cannot`:                 {job: system + `migrate { max_parallel = 1 }`},
	`migrate: min_healthy_time (6m)`:               {job: `migrate { min_healthy_time = "6m" }`},
	`reschedule: a system job cannot`:              {job: system + `reschedule { attempts = 1 }`},
	`reschedule: attempts is set, but unlimited`:   {job: `reschedule { attempts = 3; interval = "1h" }`},
	`reschedule: delay is 1s`:                      {job: `reschedule { delay = "1s" }`},
	`reschedule: max_delay (1h) is shorter`:        {job: `reschedule { delay = "2h" }`},
	`reschedule: 9 attempts with a delay of 5s`:    {job: batch + `reschedule { attempts = 9; interval = "30s" }`},
	`group[app].restart: 10 attempts with a delay`: {group: `restart { attempts = 10; interval = "1m" }`},
	`group[app].restart: mode "always"`:            {group: `restart { mode = "always" }`},
	`group[app].restart: mode "delay" needs`:       {group: `restart { mode = "delay"; attempts = 0 }`},

	`group[app]: count is -1`:                               {group: `count = -1`},
	`group[app]: count is 2, but a system job`:              {job: system, group: `count = 2`},
	`group[app].scaling: the group's count (5)`:             {group: `count = 5; scaling { min = 1; max = 3 }`},
	`group[app].volume[data]: source is not set`:            {group: `volume "data" { type = "host" }`},
	`group[app].volume[data]: a CSI volume needs`:           {group: `volume "data" { type = "csi"; source = "a" }`},
	`group[app].volume[data]: per_alloc leaves`:             {job: `update { canary = 1 }`, group: `volume "data" { type = "csi"; source = "a"; per_alloc = true; access_mode = "single-node-writer"; attachment_mode = "file-system" }`},
	`group[app].service[a]: its sidecar has no network`:     {group: `service { name = "a"; port = "80"; connect { sidecar_service {} } }`},
	`group[app]: more than one task is named "main"`:        {group: `task "main" { driver = "exec" }`},
	`group[app]: more than one task is the leader`:          {group: `task "b" { driver = "exec"; leader = true }`, task: `leader = true`},
	`group[app].network: more than one port is named "a"`:   {group: `network { port "a" {}; port "a" { static = 80 } }`},
	`group[app].network: more than one port has static`:     {group: `network { port "a" { static = 80 }; port "b" { static = 80 } }`},
	`group[app].network.port[a]: static is 80800`:           {group: `network { port "a" { static = 80800 } }`},
	`group[app]: more than one service is named "a"`:        {group: `service { name = "a" }; service { name = "a" }`},
	`group[app]: its services use both`:                     {group: `service { provider = "nomad" }`, task: `service {}`},
	`group[app].service[my_web]: the name is not valid`:     {group: `service { name = "my_web" }`},
	`group[app].service[web-app]: provider "dns"`:           {group: `service { provider = "dns" }`},
	`group[app].service[web-app].check: it has no port`:     {group: `service { check { type = "tcp"; ` + timed + ` } }`},
	`group[app].service[web-app].check: path is not set`:    {group: httpPort + `service { port = "http"; check { type = "http"; ` + timed + ` } }`},
	`group[app].service[web-app].check: timeout is 0s`:      {group: httpPort + `service { port = "http"; check { type = "tcp"; interval = "5s" } }`},
	`group[app].service[web-app].check: type "grpc"`:        {group: httpPort + `service { provider = "nomad"; port = "http"; check { type = "grpc"; ` + timed + ` } }`},
	`group[app].task[b]: driver is not set`:                 {group: `task "b" {}`},
	`group[app].task[a/b]: the name is empty or has`:        {group: `task "a/b" { driver = "exec" }`},
	`group[app].task[b].lifecycle: hook "init"`:             {group: `task "b" { driver = "exec"; lifecycle { hook = "init" } }`},
	`group[app].task[main]: kill_timeout (11m) is longer`:   {task: `kill_timeout = "11m"`},
	`group[app].task[main].constraint: distinct_hosts`:      {task: `constraint { distinct_hosts = true }`},
	`group[app].task[main].resources: memory is 8`:          {task: `resources { memory = 8 }`},
	`group[app].task[main].resources: memory_max (100)`:     {task: `resources { memory_max = 100 }`},
	`group[app].task[main].resources: both cpu and cores`:   {task: `resources { cpu = 100; cores = 1 }`},
	`group[app].task[main].logs: 10 files of 50 MB`:         {task: `logs { max_file_size = 50 }`},
	`group[app].task[main].volume_mount[data]: the group`:   {task: `volume_mount { volume = "data"; destination = "/d" }`},
	`group[app].task[main].template[a]: it has no content`:  {task: `template { destination = "a" }`},
	`group[app].task[main].template[a]: perms "rw"`:         {task: `template { destination = "a"; data = "a"; perms = "rw" }`},
	`group[app].task[main].template[a]: a signal cannot`:    {task: `template { destination = "a"; data = "a"; env = true; change_mode = "signal" }`},
	`group[app].task[main]: more than one template`:         {task: `template { destination = "a"; data = "a" }; template { destination = "a"; data = "b" }`},
	`group[app].task[main].service[a]: port "htp" does not`: {group: httpPort, task: `service { name = "a"; port = "htp" }`},
	`group[app].task[main].service[a]: port 80 is a number`: {task: `service { name = "a"; port = "80" }`},

	`update: stagger is 0s`:                               {job: `update { stagger = "0s" }`},
	`reschedule: interval is 10s`:                         {job: batch + `reschedule { interval = "10s" }`},
	`reschedule: delay_function "linear"`:                 {job: `reschedule { delay_function = "linear" }`},
	`migrate: health_check "http"`:                        {job: `migrate { health_check = "http" }`},
	`spread: attribute is not set`:                        {job: `spread { weight = 5 }`},
	`spread[a]: weight is -5`:                             {job: `spread { attribute = "a"; weight = -5 }`},
	`spread[a]: more than one target`:                     {job: `spread { attribute = "a"; target "a" {}; target "a" {} }`},
	`constraint[${meta.a}]: the operator is_set takes no`: {job: `constraint { attribute = "${meta.a}"; operator = "is_set"; value = "a" }`},
	`group[app].scaling: min (4) is above`:                {group: `scaling { min = 4; max = 3 }`},
	`group[app].network.port[a]: to is 80800`:             {group: `network { port "a" { to = 80800 } }`},
	`group[app].service[a]: address_mode "driver"`:        {group: `service { name = "a"; address_mode = "driver" }`},
	`group[app].service[a]: connect needs Consul`:         {group: httpPort + `service { name = "a"; port = "http"; provider = "nomad"; connect { native = true } }`},
	`group[app].service[a].check: command is not set`:     {group: `service { name = "a"; check { type = "script"; task = "main"; ` + timed + ` } }`},
	`group[app].task[main].service[a]: address_mode`:      {task: `service { name = "a"; address_mode = "alloc" }`},
	`group[app].task[main].service[a]: connect works`:     {task: `service { name = "a"; connect { native = true } }`},
	`group[app].task[main].artifact: source is not set`:   {task: `artifact { destination = "local" }`},
	`group[app].task[main].template: destination`:         {task: `template { data = "a" }`},
	`group[app].task[main].template[a]: change_mode "scr`: {task: `template { destination = "a"; data = "a"; change_mode = "script" }`},
	`group[app].task[main].template[a]: change_mode "sig`: {task: `template { destination = "a"; data = "a"; change_mode = "signal"; change_signal = "" }`},

	`group[app].task[main].service[a].check[b]: port "admin" does not`:   {group: httpPort, task: `service { name = "a"; check { name = "b"; type = "tcp"; port = "admin"; ` + timed + ` } }`},
	`group[app].task[main].service[a]: more than one check is named "b"`: {group: httpPort, task: `service { name = "a"; port = "http"; check { name = "b"; type = "tcp"; ` + timed + ` }; check { name = "b"; type = "tcp"; ` + timed + ` } }`},
}

// sound holds jobs that look like mistakes, and that at least one release of Nomad accepts.
var sound = map[string]sample{
	"the least":                         {},
	"count 0":                           {group: `count = 0`},
	"priority 0":                        {job: `priority = 0`},
	"no progress deadline":              {job: `update { healthy_deadline = "1h"; progress_deadline = "0" }`, task: `kill_timeout = "2h"`},
	"a group corrects the job's update": {job: `update { healthy_deadline = "15m" }`, group: `update { progress_deadline = "20m" }`},
	"a schedule that is off":            {job: `periodic { enabled = false; cron = "never" }`},
	"cron with seconds and years":       {job: batch + `periodic { cron = "*/5 * * * * * *"; time_zone = "Asia/Kolkata" }`},
	"no rescheduling":                   {job: `reschedule { attempts = 0; unlimited = false; delay = "0s" }`},
	"a task's own restart block":        {task: `restart { attempts = 10; interval = "1m" }`},
	"a lifecycle without a hook":        {task: `lifecycle { hook = ""; sidecar = true }`},
	"a volume without a type":           {group: `volume "data" {}`},
	"only hooks":                        {task: `lifecycle { hook = "prestart" }`},
	"no limit on memory":                {task: `resources { memory_max = -1 }`},
	"one name on two ports":             {group: `network { port "a" {}; port "b" {} }; service { name = "a"; port = "a" }; service { name = "a"; port = "b" }`},
	"one number on two networks":        {group: `network { port "a" { static = 80 }; port "b" { static = 80; host_network = "lan" } }`},
	"a group service's unknown port":    {group: `service { port = "nope" }`},
	"a name filled in at run time":      {group: `service { name = "${NOMAD_JOB_NAME}-x" }`},
	"a port of the driver":              {task: `service { port = "80"; address_mode = "driver" }`},
	"a port of the task":                {task: `resources { network { port "http" {} } }; service { port = "http" }`},
	"a port of a proxy":                 {group: `network { mode = "bridge" }; service { name = "a"; port = "80"; connect { sidecar_service {} } }`, task: `service { port = "connect-proxy-a" }`},
	"a gateway without tasks":           {job: `group "edge" { network { mode = "bridge" }; service { name = "edge"; connect { gateway { terminating { service { name = "a" } } } } } }`},
}

func load(t *testing.T, source string) *api.Job {
	t.Helper()
	project, err := spec.Load(fstest.MapFS{"web.nomad.hcl": {Data: []byte(source)}}, spec.Options{})
	lab.Must(t, err)
	if len(project.Errors) > 0 {
		t.Fatalf("%v in\n%s", project.Errors[0], source)
	}
	return project.Specs[0].Job
}

func TestEachMistakeGetsOneMessageAndNomadRefusesItToo(t *testing.T) {
	t.Parallel()
	lab.EachVersion(t, func(t *testing.T, version string) {
		c := lab.Storage(t, version)
		if why := verdict(t, c, load(t, sample{}.hcl())); why != "" {
			t.Fatalf("Nomad refuses the job without a mistake: %s", why)
		}
		for want, s := range mistakes {
			job := load(t, s.hcl())
			if got := refusals(job); len(got) != 1 || !strings.HasPrefix(got[0], want) {
				t.Errorf("want only %s…, got %q", want, got)
			}
			if verdict(t, c, job) == "" {
				t.Errorf("Nomad accepts: %s", want)
			}
		}
	})
}

func TestWhatAReleaseOfNomadAcceptsIsNotRefused(t *testing.T) {
	t.Parallel()
	var clusters []*lab.Cluster
	for _, version := range lab.Versions() {
		clusters = append(clusters, lab.Storage(t, version))
	}
	for name, s := range sound {
		job := load(t, s.hcl())
		if got := refusals(job); len(got) > 0 {
			t.Errorf("%s: refused with %q", name, got)
		}
		if !slices.ContainsFunc(clusters, func(c *lab.Cluster) bool { return verdict(t, c, job) == "" }) {
			t.Errorf("%s: Nomad refuses it: %s", name, verdict(t, clusters[0], job))
		}
	}
}

func TestAllProblemsComeAtOnceWithTheirLines(t *testing.T) {
	t.Parallel()
	const source = `job "web" {
  type = "servcie"
  group "app" {
    count = -1
    service {
      port = "nope"
    }
    task "main" {
      resources { memory = 1 }
    }
  }
}`
	type found struct {
		Line     int
		Place    string
		Accepted bool
	}
	job := load(t, source)
	before := compare.Copy(job)
	var got []found
	for _, p := range Job(job) {
		got = append(got, found{p.Place.Line(source), p.Place.String(), p.Accepted})
	}
	want := []found{
		{1, "", false}, {3, "group[app]", false}, {5, "group[app].service[web-app]", true},
		{8, "group[app].task[main]", false}, {9, "group[app].task[main].resources", false},
	}
	if diff := cmp.Diff(want, got) + cmp.Diff(before, job); diff != "" {
		t.Error(diff)
	}
	if line := (Place{}).Line(`{"ID": "web"}`); line != 0 {
		t.Errorf("JSON has the line %d", line)
	}
}

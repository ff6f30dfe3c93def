package spec_test

import (
	"testing"
	"time"

	"github.com/jobctl/jobctl/spec"
)

func TestBadFreezes(t *testing.T) {
	const cron, duration = "cron = \"0 16 * * FRI\"\n", "duration = \"64h\"\n"
	for body, want := range map[string]string{
		cron:                                     `jobctl.hcl:1: freeze "a" needs a start and a length`,
		duration:                                 `needs a start and a length`,
		duration + `cron = "Friday"`:             `jobctl.hcl:3: cron "Friday" names no time`,
		duration + `cron = "0 0 30 2 *"`:         `names no time`,
		duration + `cron = "0 22-2 * * *"`:       `each range from low to high`,
		duration + `cron = "0 0 * * FRI-MON"`:    `each range from low to high`,
		cron + `duration = "3d"`:                 `duration must be in hours or minutes`,
		cron + `duration = "-1h"`:                `duration must be`,
		cron + `duration = "9000h"`:              `at most a year`,
		cron + duration + `time_zone = "Berlin"`: `time_zone "Berlin" is unknown`,
		cron + duration + `time_zone = "Local"`:  `is unknown`,
		cron + duration + `timezone = "UTC"`:     `did you mean "time_zone"?`,
		cron + duration + `jobs = []`:            `jobs is empty`,
		cron + duration + `jobs = ["a["]`:        `not a valid glob`,
	} {
		_, err := spec.Load(files{"jobctl.hcl": "freeze \"a\" {\n" + body + "\n}"}.fs(), spec.Options{})
		contains(t, err, want)
	}
}

func TestATargetAddsItsFreezes(t *testing.T) {
	project := files{"jobctl.hcl": `
freeze "night" {
  cron     = "0 22 * * *"
  duration = "8h"
}
target "dev" {}
target "prod" {
  freeze "night" {
    cron      = "0 20 * * *"
    duration  = "2h"
    time_zone = "Europe/Berlin"
    jobs      = ["shpo-*"]
  }
}`}
	dev, err := spec.Load(project.fs(), spec.Options{Target: "dev"})
	if err != nil || len(dev.Freezes) != 1 || dev.Freezes[0].Zone != time.UTC {
		t.Fatalf("got %+v, %v", dev, err)
	}
	prod, err := spec.Load(project.fs(), spec.Options{Target: "prod"})
	if err != nil || len(prod.Freezes) != 2 || prod.Freezes[1].Duration != 2*time.Hour || len(prod.Warnings) != 1 {
		t.Fatalf("got %+v, %v", prod, err)
	}
	contains(t, prod.Warnings[0], `jobctl.hcl:8: freeze "night": "shpo-*" matches no job`)
}

version: "2"

run:
  timeout: 15m
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - misspell
    - nolintlint
    - nosprintfhostport
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

    # One rule for each layer, from the top: the packages below it may not import it. Tests may.
    depguard:
      rules:
        licence:
          list-mode: lax
          allow: [github.com/hashicorp/nomad/api]
          deny:
            - pkg: github.com/hashicorp/nomad
              desc: Nomad's main module is under the BUSL; use nomad/api only
        lab:
          files: ["!$test", "!${config-path}/internal/lab/**", "!${config-path}/e2e/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/lab, desc: "only for tests, the demo and benchmarks" }
        cli:
          files: ["!$test", "${config-path}/{tui,internal/syncer,internal/reload,internal/report,rollout,diff,internal/decide,internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/cli, desc: a higher layer }
        frontends:
          files: ["!$test", "${config-path}/{internal/reload,internal/report,rollout,diff,internal/decide,internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/tui, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/syncer, desc: a higher layer }
        report:
          files: ["!$test", "${config-path}/{rollout,diff,internal/decide,internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/report, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/reload, desc: a higher layer }
        rollout:
          files: ["!$test", "${config-path}/{diff,internal/decide,internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/rollout, desc: a higher layer }
        diff:
          files: ["!$test", "${config-path}/{internal/decide,internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/diff, desc: a higher layer }
        decide:
          files: ["!$test", "${config-path}/{internal/jobstate,internal/importer,internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/decide, desc: a higher layer }
        state:
          files: ["!$test", "${config-path}/{internal/ledger,spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/jobstate, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/importer, desc: a higher layer }
        ledger:
          files: ["!$test", "${config-path}/{spec,internal/nomad,internal/gitsource,internal/jobdiff,internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/ledger, desc: a higher layer }
        sources:
          files: ["!$test", "${config-path}/{internal/redact,internal/printable,internal/contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/spec, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/nomad, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/gitsource, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/jobdiff, desc: a higher layer }

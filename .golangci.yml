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
          files: ["!$test", "${config-path}/{tui,rollout,diff,spec}/**", "${config-path}/internal/{syncer,report}/**", "${config-path}/internal/{source,cluster,policy,object,job,text,ptr,hidden,loaded,contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/cli, desc: a higher layer }
        frontends:
          files: ["!$test", "${config-path}/{rollout,diff,spec}/**", "${config-path}/internal/report/**", "${config-path}/internal/{source,cluster,policy,object,job,text,ptr,hidden,loaded,contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/tui, desc: a higher layer }
            - { pkg: github.com/jobctl/jobctl/internal/syncer, desc: a higher layer }
        report:
          files: ["!$test", "${config-path}/{rollout,diff,spec}/**", "${config-path}/internal/{source,cluster,policy,object,job,text,ptr,hidden,loaded,contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/report, desc: a higher layer }
        rollout:
          files: ["!$test", "${config-path}/{diff,spec}/**", "${config-path}/internal/{source,cluster,policy,object,job,text,ptr,hidden,loaded,contain}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/rollout, desc: a higher layer }
        diff:
          files: ["!$test", "${config-path}/spec/**", "${config-path}/internal/{source,cluster,policy,object,job,text,ptr,hidden,loaded,contain}/**", "!${config-path}/internal/source/reload/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/diff, desc: a higher layer }
        pure:
          files: ["!$test", "${config-path}/spec/**", "${config-path}/internal/{policy,object,job,text}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/cluster, desc: these packages make no request }
            - { pkg: github.com/jobctl/jobctl/internal/source, desc: these packages make no request }
            - { pkg: net/http, desc: these packages make no request }
        job:
          files: ["!$test", "${config-path}/spec/**", "${config-path}/internal/{job,text}/**"]
          deny:
            - { pkg: github.com/jobctl/jobctl/internal/policy, desc: a higher layer }

version: 2
project_name: jobctl

before:
  hooks:
    - mkdir -p build/man build/completions
    - go run ./internal/cli/man build/man
    - sh -c 'gzip -9nf build/man/*.1'
    - sh -c 'for shell in bash zsh fish; do go run ./cmd/jobctl completion $shell >build/completions/jobctl.$shell || exit; done'
    - sh -c 'go run ./cmd/jobctl completion powershell >build/completions/jobctl.ps1'

builds:
  - main: ./cmd/jobctl
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/jobctl/jobctl/internal/cli.version={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - { src: build/completions/*, dst: completions, strip_parent: true }
      - { src: build/man/*.1.gz, dst: man, strip_parent: true }

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb, rpm]
    description: Keeps a Nomad cluster running the jobs in a Git repository.
    homepage: https://github.com/jobctl/jobctl
    maintainer: jobctl project <https://github.com/jobctl/jobctl/issues>
    license: MIT
    section: admin
    suggests: [sops]
    contents:
      - { src: LICENSE, dst: /usr/share/doc/jobctl/copyright }
      - { src: build/man/*.1.gz, dst: /usr/share/man/man1/ }
      - { src: build/completions/jobctl.bash, dst: /usr/share/bash-completion/completions/jobctl }
      - { src: build/completions/jobctl.fish, dst: /usr/share/fish/vendor_completions.d/jobctl.fish }
      - { src: build/completions/jobctl.zsh, dst: /usr/share/zsh/vendor-completions/_jobctl, packager: deb }
      - { src: build/completions/jobctl.zsh, dst: /usr/share/zsh/site-functions/_jobctl, packager: rpm }

# IMAGE is the image's name with its registry, and without a tag. The Dockerfile installs
# sops, so building for another architecture needs QEMU. With provenance each image would
# be a list, which `docker manifest create` refuses.
dockers:
  - image_templates: ["{{ .Env.IMAGE }}:{{ .Version }}-amd64"]
    goarch: amd64
    use: buildx
    build_flag_templates:
      - --platform=linux/amd64
      - --provenance=false
      - --label=org.opencontainers.image.source=https://github.com/jobctl/jobctl
      - --label=org.opencontainers.image.version={{ .Version }}
  - image_templates: ["{{ .Env.IMAGE }}:{{ .Version }}-arm64"]
    goarch: arm64
    use: buildx
    build_flag_templates:
      - --platform=linux/arm64
      - --provenance=false
      - --label=org.opencontainers.image.source=https://github.com/jobctl/jobctl
      - --label=org.opencontainers.image.version={{ .Version }}

docker_manifests:
  - name_template: "{{ .Env.IMAGE }}:{{ .Version }}"
    image_templates: &images
      - "{{ .Env.IMAGE }}:{{ .Version }}-amd64"
      - "{{ .Env.IMAGE }}:{{ .Version }}-arm64"
  - name_template: "{{ .Env.IMAGE }}:latest"
    image_templates: *images
    skip_push: auto

release:
  prerelease: auto

// Package git presents a working tree, a local commit or a commit of a
// remote repository as one fs.FS, with the facts about it that ordering and
// pruning rest on. It does not need the git program.
package git

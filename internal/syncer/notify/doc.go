// Package notify posts changes in a job's condition to a Slack or Mattermost
// incoming webhook, once each and without ever making the caller wait.
package notify

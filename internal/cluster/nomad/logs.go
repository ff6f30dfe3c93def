package nomad

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"

	"github.com/jobctl/jobctl/internal/job"
)

// A Stream is one of a task's two outputs.
type Stream string

// The streams.
const (
	Stdout Stream = "stdout"
	Stderr Stream = "stderr"
)

// A Log names the end of a task's output.
type Log struct {
	Allocation, Task string
	Stream           Stream
	Tail             int // bytes before the end at which to start
	Follow           bool
}

// OpenLog reads a log through the server, since nodes are often out of reach.
func (c *Client) OpenLog(ctx context.Context, s job.Scope, log Log) (io.ReadCloser, error) {
	params := url.Values{
		"task": {log.Task}, "type": {string(log.Stream)}, "plain": {"true"},
		"origin": {"end"}, "offset": {strconv.Itoa(log.Tail)}, "follow": {strconv.FormatBool(log.Follow)},
	}
	body, err := c.api.Raw().Response("/v1/client/fs/logs/"+url.PathEscape(log.Allocation)+"?"+params.Encode(), queryIn(ctx, s))
	if err != nil {
		err = c.explain("reading the task's "+string(log.Stream), err)
	}
	if errors.Is(err, ErrForbidden) {
		err = fmt.Errorf("%w: it needs read-logs in namespace %q", err, s.Namespace)
	}
	return body, err
}

package rollout

import (
	"cmp"
	"context"

	"github.com/jobctl/jobctl/internal/job/record"
)

// Who names the caller as the ledger does a person who steers or freezes: by Options.Holder if
// that was set, else by the ACL token's name, else as user@host.
func (e *Engine) Who(ctx context.Context) string {
	if e.options.Holder != whoami() {
		return record.Brief(e.options.Holder)
	}
	return record.Brief(cmp.Or(e.cluster.Client.TokenName(ctx), e.options.Holder))
}

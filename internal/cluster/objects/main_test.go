package objects

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

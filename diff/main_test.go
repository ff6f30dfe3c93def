package diff_test

import (
	"testing"

	"github.com/jobctl/jobctl/internal/lab"
)

func TestMain(m *testing.M) { lab.MainWithExamples(m) }

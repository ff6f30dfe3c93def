// Package lab starts real Nomad agents on loopback for the tests, the demo and
// the benchmarks. It runs on Unix and needs neither root nor Docker.
//
//	func TestMain(m *testing.M) { lab.Main(m) }
//
//	func TestUpdate(t *testing.T) {
//		lab.EachVersion(t, func(t *testing.T, version string) {
//			c := lab.Shared(t, version)
//			tasks := c.Watch(t, "web")
//			repo := lab.NewRepo(t)
//			repo.WriteJob(lab.Job{ID: "web", Version: "v1", Count: 2})
//			lab.Jobctl(t, repo.Dir, c.Env()...).Run("apply").Want(0)
//			tasks.WaitFor(lab.Counts{"v1": 2})
//		})
//	}
//
// Functions that take a testing.TB fail the test; the others return errors.
package lab

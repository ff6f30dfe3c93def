package cli

// ballast returns memory that is never touched. While it is alive the collector
// runs less often: parsing makes far more garbage than it keeps, and would
// otherwise start a collection every few jobs. Unlike a higher GOGC, it costs the
// same memory however large the project is.
func ballast() []byte { return make([]byte, 16<<20) }

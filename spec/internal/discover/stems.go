package discover

// Stem returns the path that the names of a job's own variable files start with.
func Stem(name string) string {
	if _, named := InstanceName(name); named {
		return name[:len(name)-len(InstanceSuffix)]
	}
	s, _ := stem(name)
	return s
}

// VarsStem returns the path of a variable file without its ending, if it is named like one.
func VarsStem(name string) (string, bool) {
	if !hasSuffixFold(name, varsSuffix) {
		return "", false
	}
	return name[:len(name)-len(varsSuffix)], true
}

// VarsName returns the name of a job's own variable file for a target, or for all if that is "".
func VarsName(job, target string) string {
	if target == "" {
		return Stem(job) + varsSuffix
	}
	return Stem(job) + "." + target + varsSuffix
}

variable "job_name" {
  description = "The ID of the job."
  type        = string
  default     = "cache"
}

variable "memory" {
  description = "The task's memory, in MB."
  type        = number
  default     = 16
}

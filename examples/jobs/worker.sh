if [ ! -d "$QUEUE_DIR" ]; then
  echo "the queue is not mounted" >&2
  exit 1
fi
while :; do
  echo "worker $RELEASE is idle"
  sleep 1
done

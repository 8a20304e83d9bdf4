# An image that only carries the library. Build it in a directory that holds a release's libgoagent.so.
FROM busybox:1.37
COPY libgoagent.so /libgoagent.so
USER 65534
CMD ["cp", "/libgoagent.so", "/goagent/"]

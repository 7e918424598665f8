version: v2
plugins:
  - local: .tools/protoc-gen-go
    out: .
    opt: module=github.com/spindle/spindle
  - local: .tools/protoc-gen-go-grpc
    out: .
    opt: module=github.com/spindle/spindle

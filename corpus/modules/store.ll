target datalayout = "e-ve-p:32:32-i64:64"
target triple = "dxilv1.0-unknown-shadermodel6.0-compute"

define void @main() "hlsl.shader"="compute" "hlsl.numthreads"="1,1,1" {
entry:
  %id = call i32 @llvm.dx.thread.id(i32 0)
  %out = call target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32 0, i32 1, i32 1, i32 0, ptr null)
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i32 %n, 1
  %done = icmp ugt i32 %next, 3
  br i1 %done, label %end, label %loop
end:
  %least = call i32 @llvm.umin.i32(i32 %n, i32 7)
  %at = call ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0) %out, i32 %id)
  store i32 %least, ptr %at, align 4
  ret void
}

declare i32 @llvm.dx.thread.id(i32)
declare i32 @llvm.umin.i32(i32, i32)
declare target("dx.RawBuffer", i32, 1, 0) @llvm.dx.resource.handlefrombinding(i32, i32, i32, i32, ptr)
declare ptr @llvm.dx.resource.getpointer(target("dx.RawBuffer", i32, 1, 0), i32)

; ModuleID = 'source.hlsl'
source_filename = "source.hlsl"
target datalayout = "e-ve-i64:64-n8:16:32:64-G10"
target triple = "spirv1.6-unknown-vulkan1.3-compute"

%"class.hlsl::RWStructuredBuffer" = type { target("spirv.VulkanBuffer", [0 x i32], 12, 1), target("spirv.VulkanBuffer", i32, 12, 1) }

$_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj = comdat any

$_ZNK4hlsl18RWStructuredBufferIjEixEj = comdat any

$_ZN4hlsl18RWStructuredBufferIjEC2Ev = comdat any

$_ZN4hlsl18RWStructuredBufferIjEC2ERKS1_ = comdat any

@_ZL2In = internal global %"class.hlsl::RWStructuredBuffer" poison, align 8
@.str = private unnamed_addr constant [3 x i8] c"In\00", align 1
@_ZL3Out = internal global %"class.hlsl::RWStructuredBuffer" poison, align 8
@.str.2 = private unnamed_addr constant [4 x i8] c"Out\00", align 1

; Function Attrs: alwaysinline convergent nounwind
define internal spir_func void @__cxx_global_var_init() #0 {
  %1 = call token @llvm.experimental.convergence.entry()
  call void @_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj(ptr dead_on_unwind writable sret(%"class.hlsl::RWStructuredBuffer") align 8 @_ZL2In, i32 noundef 0, i32 noundef 0, i32 noundef 1, i32 noundef 0, ptr noundef @.str, i32 noundef 0) #6 [ "convergencectrl"(token %1) ]
  ret void
}

; Function Attrs: convergent nocallback nofree nosync nounwind willreturn memory(none)
declare token @llvm.experimental.convergence.entry() #1

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden void @_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj(ptr dead_on_unwind noalias writable sret(%"class.hlsl::RWStructuredBuffer") align 8 %0, i32 noundef %1, i32 noundef %2, i32 noundef %3, i32 noundef %4, ptr noundef %5, i32 noundef %6) #2 comdat align 2 {
  %8 = call token @llvm.experimental.convergence.entry()
  %9 = alloca ptr, align 8
  %10 = alloca i32, align 4
  %11 = alloca i32, align 4
  %12 = alloca i32, align 4
  %13 = alloca i32, align 4
  %14 = alloca ptr, align 8
  %15 = alloca i32, align 4
  %16 = alloca %"class.hlsl::RWStructuredBuffer", align 8
  store ptr %0, ptr %9, align 8
  store i32 %1, ptr %10, align 4, !tbaa !7
  store i32 %2, ptr %11, align 4, !tbaa !7
  store i32 %3, ptr %12, align 4, !tbaa !7
  store i32 %4, ptr %13, align 4, !tbaa !7
  store ptr %5, ptr %14, align 8, !tbaa !8
  store i32 %6, ptr %15, align 4, !tbaa !7
  call void @llvm.lifetime.start.p0(ptr %16) #7
  call void @_ZN4hlsl18RWStructuredBufferIjEC2Ev(ptr noundef nonnull align 8 dereferenceable(16) %16) #6 [ "convergencectrl"(token %8) ]
  %17 = load i32, ptr %10, align 4, !tbaa !7
  %18 = load i32, ptr %11, align 4, !tbaa !7
  %19 = load i32, ptr %12, align 4, !tbaa !7
  %20 = load i32, ptr %13, align 4, !tbaa !7
  %21 = load ptr, ptr %14, align 8, !tbaa !8
  %22 = call target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding.tspirv.VulkanBuffer_a0i32_12_1t(i32 %18, i32 %17, i32 %19, i32 %20, ptr %21)
  %23 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %16, i32 0, i32 0
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) %22, ptr %23, align 8, !tbaa !11
  %24 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %16, i32 0, i32 0
  %25 = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %24, align 8, !tbaa !11
  %26 = load i32, ptr %15, align 4, !tbaa !7
  %27 = load i32, ptr %11, align 4, !tbaa !7
  %28 = call target("spirv.VulkanBuffer", i32, 12, 1) @llvm.spv.resource.counterhandlefromimplicitbinding.tspirv.VulkanBuffer_i32_12_1t.tspirv.VulkanBuffer_a0i32_12_1t(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %25, i32 %26, i32 %27) [ "convergencectrl"(token %8) ]
  %29 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %16, i32 0, i32 1
  store target("spirv.VulkanBuffer", i32, 12, 1) %28, ptr %29, align 8, !tbaa !13
  call void @_ZN4hlsl18RWStructuredBufferIjEC2ERKS1_(ptr noundef nonnull align 8 dereferenceable(16) %0, ptr noundef nonnull align 8 dereferenceable(16) %16) #6 [ "convergencectrl"(token %8) ]
  call void @llvm.lifetime.end.p0(ptr %16) #7
  ret void
}

; Function Attrs: alwaysinline convergent nounwind
define internal spir_func void @__cxx_global_var_init.1() #0 {
  %1 = call token @llvm.experimental.convergence.entry()
  call void @_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj(ptr dead_on_unwind writable sret(%"class.hlsl::RWStructuredBuffer") align 8 @_ZL3Out, i32 noundef 1, i32 noundef 0, i32 noundef 1, i32 noundef 0, ptr noundef @.str.2, i32 noundef 1) #6 [ "convergencectrl"(token %1) ]
  ret void
}

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define internal spir_func void @_Z4mainv() #2 {
  %1 = call token @llvm.experimental.convergence.entry()
  %2 = alloca [2 x <2 x i32>], align 4
  call void @llvm.lifetime.start.p0(ptr %2) #7
  store <4 x i32> <i32 1, i32 3, i32 2, i32 4>, ptr %2, align 4, !tbaa !7
  %3 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 0) #6 [ "convergencectrl"(token %1) ]
  %4 = load i32, ptr addrspace(11) %3, align 4, !tbaa !7
  switch i32 %4, label %20 [
    i32 2, label %5
    i32 3, label %5
    i32 0, label %8
  ]

5:                                                ; preds = %0, %0
  %6 = load <4 x i32>, ptr %2, align 4, !tbaa !7
  %7 = sub <4 x i32> %6, splat (i32 1)
  store <4 x i32> %7, ptr %2, align 4, !tbaa !7
  br label %20

8:                                                ; preds = %0
  %9 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 1) #6 [ "convergencectrl"(token %1) ]
  %10 = load i32, ptr addrspace(11) %9, align 4, !tbaa !7
  %11 = icmp ne i32 %10, 0
  br i1 %11, label %12, label %19

12:                                               ; preds = %8
  %13 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 2) #6 [ "convergencectrl"(token %1) ]
  %14 = load i32, ptr addrspace(11) %13, align 4, !tbaa !7
  %15 = icmp ne i32 %14, 0
  br i1 %15, label %16, label %18

16:                                               ; preds = %12
  %17 = getelementptr <4 x i32>, ptr %2, i32 0, i32 1
  store i32 1, ptr %17, align 4
  store i32 2, ptr %2, align 4
  br label %18

18:                                               ; preds = %16, %12
  br label %19

19:                                               ; preds = %18, %8
  br label %20

20:                                               ; preds = %19, %0, %5
  %21 = load <4 x i32>, ptr %2, align 4, !tbaa !7
  %22 = extractelement <4 x i32> %21, i64 0
  %23 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL3Out, i32 noundef 0) #6 [ "convergencectrl"(token %1) ]
  store i32 %22, ptr addrspace(11) %23, align 4, !tbaa !7
  call void @llvm.lifetime.end.p0(ptr %2) #7
  ret void
}

; Function Attrs: convergent noinline norecurse
define void @main() #3 {
  %1 = call token @llvm.experimental.convergence.entry()
  call spir_func void @_GLOBAL__sub_I_source.hlsl() [ "convergencectrl"(token %1) ]
  call spir_func void @_Z4mainv() [ "convergencectrl"(token %1) ]
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #4

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) %0, i32 noundef %1) #2 comdat align 2 {
  %3 = call token @llvm.experimental.convergence.entry()
  %4 = alloca ptr, align 8
  %5 = alloca i32, align 4
  store ptr %0, ptr %4, align 8, !tbaa !14
  store i32 %1, ptr %5, align 4, !tbaa !7
  %6 = load ptr, ptr %4, align 8
  %7 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %6, i32 0, i32 0
  %8 = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %7, align 8, !tbaa !11
  %9 = load i32, ptr %5, align 4, !tbaa !7
  %10 = call ptr addrspace(11) @llvm.spv.resource.getpointer.p11.tspirv.VulkanBuffer_a0i32_12_1t.i32(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %8, i32 %9) [ "convergencectrl"(token %3) ]
  ret ptr addrspace(11) %10
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden void @_ZN4hlsl18RWStructuredBufferIjEC2Ev(ptr noundef nonnull align 8 dereferenceable(16) %0) unnamed_addr #2 comdat align 2 {
  %2 = call token @llvm.experimental.convergence.entry()
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !14
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %4, i32 0, i32 0
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) poison, ptr %5, align 8, !tbaa !11
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding.tspirv.VulkanBuffer_a0i32_12_1t(i32, i32, i32, i32, ptr) #5

; Function Attrs: convergent nocallback nofree nosync nounwind willreturn memory(none)
declare target("spirv.VulkanBuffer", i32, 12, 1) @llvm.spv.resource.counterhandlefromimplicitbinding.tspirv.VulkanBuffer_i32_12_1t.tspirv.VulkanBuffer_a0i32_12_1t(target("spirv.VulkanBuffer", [0 x i32], 12, 1), i32, i32) #1

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden void @_ZN4hlsl18RWStructuredBufferIjEC2ERKS1_(ptr noundef nonnull align 8 dereferenceable(16) %0, ptr noundef nonnull align 8 dereferenceable(16) %1) unnamed_addr #2 comdat align 2 {
  %3 = call token @llvm.experimental.convergence.entry()
  %4 = alloca ptr, align 8
  %5 = alloca ptr, align 8
  store ptr %0, ptr %4, align 8, !tbaa !14
  store ptr %1, ptr %5, align 8, !tbaa !14
  %6 = load ptr, ptr %4, align 8
  %7 = load ptr, ptr %5, align 8, !tbaa !14, !nonnull !16, !align !17
  %8 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %7, i32 0, i32 0
  %9 = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %8, align 8, !tbaa !11
  %10 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %6, i32 0, i32 0
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) %9, ptr %10, align 8, !tbaa !11
  %11 = load ptr, ptr %5, align 8, !tbaa !14, !nonnull !16, !align !17
  %12 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %11, i32 0, i32 1
  %13 = load target("spirv.VulkanBuffer", i32, 12, 1), ptr %12, align 8, !tbaa !13
  %14 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %6, i32 0, i32 1
  store target("spirv.VulkanBuffer", i32, 12, 1) %13, ptr %14, align 8, !tbaa !13
  ret void
}

; Function Attrs: convergent nocallback nofree nosync nounwind willreturn memory(none)
declare ptr addrspace(11) @llvm.spv.resource.getpointer.p11.tspirv.VulkanBuffer_a0i32_12_1t.i32(target("spirv.VulkanBuffer", [0 x i32], 12, 1), i32) #1

; Function Attrs: alwaysinline convergent nounwind
define internal spir_func void @_GLOBAL__sub_I_source.hlsl() #0 {
  %1 = call token @llvm.experimental.convergence.entry()
  call spir_func void @__cxx_global_var_init() [ "convergencectrl"(token %1) ]
  call spir_func void @__cxx_global_var_init.1() [ "convergencectrl"(token %1) ]
  ret void
}

attributes #0 = { alwaysinline convergent nounwind "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { convergent nocallback nofree nosync nounwind willreturn memory(none) }
attributes #2 = { alwaysinline convergent mustprogress norecurse nounwind "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { convergent noinline norecurse "frame-pointer"="all" "hlsl.numthreads"="1,1,1" "hlsl.shader"="compute" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #6 = { convergent }
attributes #7 = { nounwind }

!llvm.module.flags = !{!0}
!llvm.ident = !{!1}
!llvm.errno.tbaa = !{!2}

!0 = !{i32 7, !"frame-pointer", i32 2}
!1 = !{!"clang version 23.1.3 (https://github.com/conda-forge/clangdev-feedstock 846d5eb2556c29463558d2bae20a3ef40192f71e)"}
!2 = !{!3, !4, i64 0}
!3 = !{!"__libc_errno", !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
!7 = !{!4, !4, i64 0}
!8 = !{!9, !9, i64 0}
!9 = !{!"p1 omnipotent char", !10, i64 0}
!10 = !{!"any pointer", !5, i64 0}
!11 = !{!12, !5, i64 0}
!12 = !{!"_ZTSN4hlsl18RWStructuredBufferIjEE", !5, i64 0, !5, i64 8}
!13 = !{!12, !5, i64 8}
!14 = !{!15, !15, i64 0}
!15 = !{!"p1 _ZTSN4hlsl18RWStructuredBufferIjEE", !10, i64 0}
!16 = !{}
!17 = !{i64 8}

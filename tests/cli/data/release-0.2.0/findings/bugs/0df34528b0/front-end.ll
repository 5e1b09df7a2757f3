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
  call void @_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj(ptr dead_on_unwind writable sret(%"class.hlsl::RWStructuredBuffer") align 8 @_ZL2In, i32 noundef 0, i32 noundef 0, i32 noundef 1, i32 noundef 0, ptr noundef @.str, i32 noundef 0) #7 [ "convergencectrl"(token %1) ]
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
  call void @llvm.lifetime.start.p0(ptr %16) #8
  call void @_ZN4hlsl18RWStructuredBufferIjEC2Ev(ptr noundef nonnull align 8 dereferenceable(16) %16) #7 [ "convergencectrl"(token %8) ]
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
  call void @_ZN4hlsl18RWStructuredBufferIjEC2ERKS1_(ptr noundef nonnull align 8 dereferenceable(16) %0, ptr noundef nonnull align 8 dereferenceable(16) %16) #7 [ "convergencectrl"(token %8) ]
  call void @llvm.lifetime.end.p0(ptr %16) #8
  ret void
}

; Function Attrs: alwaysinline convergent nounwind
define internal spir_func void @__cxx_global_var_init.1() #0 {
  %1 = call token @llvm.experimental.convergence.entry()
  call void @_ZN4hlsl18RWStructuredBufferIjE38__createFromBindingWithImplicitCounterEjjijPKcj(ptr dead_on_unwind writable sret(%"class.hlsl::RWStructuredBuffer") align 8 @_ZL3Out, i32 noundef 1, i32 noundef 0, i32 noundef 1, i32 noundef 0, ptr noundef @.str.2, i32 noundef 1) #7 [ "convergencectrl"(token %1) ]
  ret void
}

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define internal spir_func void @_Z4mainv() #2 {
  %1 = call token @llvm.experimental.convergence.entry()
  %2 = alloca float, align 4
  %3 = alloca [2 x <2 x float>], align 4
  call void @llvm.lifetime.start.p0(ptr %2) #8
  store float 6.000000e+00, ptr %2, align 4, !tbaa !14
  call void @llvm.lifetime.start.p0(ptr %3) #8
  %4 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 0) #7 [ "convergencectrl"(token %1) ]
  %5 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 1) #7 [ "convergencectrl"(token %1) ]
  %6 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 2) #7 [ "convergencectrl"(token %1) ]
  %7 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL2In, i32 noundef 3) #7 [ "convergencectrl"(token %1) ]
  %8 = load i32, ptr addrspace(11) %4, align 4, !tbaa !7
  %9 = uitofp reassoc nnan ninf nsz arcp afn i32 %8 to float
  %10 = insertelement <4 x float> poison, float %9, i32 0
  %11 = load i32, ptr addrspace(11) %5, align 4, !tbaa !7
  %12 = uitofp reassoc nnan ninf nsz arcp afn i32 %11 to float
  %13 = insertelement <4 x float> %10, float %12, i32 2
  %14 = load i32, ptr addrspace(11) %6, align 4, !tbaa !7
  %15 = uitofp reassoc nnan ninf nsz arcp afn i32 %14 to float
  %16 = insertelement <4 x float> %13, float %15, i32 1
  %17 = load i32, ptr addrspace(11) %7, align 4, !tbaa !7
  %18 = uitofp reassoc nnan ninf nsz arcp afn i32 %17 to float
  %19 = insertelement <4 x float> %16, float %18, i32 3
  %20 = call reassoc nnan ninf nsz arcp afn float @llvm.fmuladd.f32(<4 x float> zeroinitializer, <4 x float> %19, float -4.000000e+00)
  store float %20, ptr %3, align 4, !tbaa !14
  %21 = load <4 x float>, ptr %3, align 4, !tbaa !14
  %22 = extractelement <4 x float> %21, i64 2
  %23 = load float, ptr %2, align 4, !tbaa !14
  %24 = fadd reassoc nnan ninf nsz arcp afn float %23, %22
  store float %24, ptr %2, align 4, !tbaa !14
  %25 = load float, ptr %2, align 4, !tbaa !14
  %26 = fptoui float %25 to i32
  %27 = call noundef align 4 dereferenceable(4) ptr addrspace(11) @_ZNK4hlsl18RWStructuredBufferIjEixEj(ptr noundef nonnull align 8 dereferenceable(16) @_ZL3Out, i32 noundef 0) #7 [ "convergencectrl"(token %1) ]
  store i32 %26, ptr addrspace(11) %27, align 4, !tbaa !7
  call void @llvm.lifetime.end.p0(ptr %3) #8
  call void @llvm.lifetime.end.p0(ptr %2) #8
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
  store ptr %0, ptr %4, align 8, !tbaa !16
  store i32 %1, ptr %5, align 4, !tbaa !7
  %6 = load ptr, ptr %4, align 8
  %7 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %6, i32 0, i32 0
  %8 = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %7, align 8, !tbaa !11
  %9 = load i32, ptr %5, align 4, !tbaa !7
  %10 = call ptr addrspace(11) @llvm.spv.resource.getpointer.p11.tspirv.VulkanBuffer_a0i32_12_1t.i32(target("spirv.VulkanBuffer", [0 x i32], 12, 1) %8, i32 %9) [ "convergencectrl"(token %3) ]
  ret ptr addrspace(11) %10
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fmuladd.f32(float, float, float) #5

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #4

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden void @_ZN4hlsl18RWStructuredBufferIjEC2Ev(ptr noundef nonnull align 8 dereferenceable(16) %0) unnamed_addr #2 comdat align 2 {
  %2 = call token @llvm.experimental.convergence.entry()
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !16
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %4, i32 0, i32 0
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) poison, ptr %5, align 8, !tbaa !11
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(none)
declare target("spirv.VulkanBuffer", [0 x i32], 12, 1) @llvm.spv.resource.handlefrombinding.tspirv.VulkanBuffer_a0i32_12_1t(i32, i32, i32, i32, ptr) #6

; Function Attrs: convergent nocallback nofree nosync nounwind willreturn memory(none)
declare target("spirv.VulkanBuffer", i32, 12, 1) @llvm.spv.resource.counterhandlefromimplicitbinding.tspirv.VulkanBuffer_i32_12_1t.tspirv.VulkanBuffer_a0i32_12_1t(target("spirv.VulkanBuffer", [0 x i32], 12, 1), i32, i32) #1

; Function Attrs: alwaysinline convergent mustprogress norecurse nounwind
define linkonce_odr hidden void @_ZN4hlsl18RWStructuredBufferIjEC2ERKS1_(ptr noundef nonnull align 8 dereferenceable(16) %0, ptr noundef nonnull align 8 dereferenceable(16) %1) unnamed_addr #2 comdat align 2 {
  %3 = call token @llvm.experimental.convergence.entry()
  %4 = alloca ptr, align 8
  %5 = alloca ptr, align 8
  store ptr %0, ptr %4, align 8, !tbaa !16
  store ptr %1, ptr %5, align 8, !tbaa !16
  %6 = load ptr, ptr %4, align 8
  %7 = load ptr, ptr %5, align 8, !tbaa !16, !nonnull !18, !align !19
  %8 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %7, i32 0, i32 0
  %9 = load target("spirv.VulkanBuffer", [0 x i32], 12, 1), ptr %8, align 8, !tbaa !11
  %10 = getelementptr inbounds nuw %"class.hlsl::RWStructuredBuffer", ptr %6, i32 0, i32 0
  store target("spirv.VulkanBuffer", [0 x i32], 12, 1) %9, ptr %10, align 8, !tbaa !11
  %11 = load ptr, ptr %5, align 8, !tbaa !16, !nonnull !18, !align !19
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
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { nocallback nofree nosync nounwind willreturn memory(none) }
attributes #7 = { convergent }
attributes #8 = { nounwind }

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
!15 = !{!"float", !5, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"p1 _ZTSN4hlsl18RWStructuredBufferIjEE", !10, i64 0}
!18 = !{}
!19 = !{i64 8}

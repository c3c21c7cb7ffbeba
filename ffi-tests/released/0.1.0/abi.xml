<abi-corpus version='2.1' architecture='elf-amd-x86_64'>
  <elf-variable-symbols>
    <elf-symbol name='tuff_abs_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_accumulate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_acos_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_acosh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_and_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_arange_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_argsort_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_asin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_asinh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_atan2_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_atan_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_atanh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_attach_rule_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_bitcast_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_blob_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_blob_size_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_broadcast_to_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_callback_fail_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cast_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cbrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_ceil_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_clear_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_clip_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_compress_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_concatenate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_cancel_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_create_with_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_flush_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_kernel_history_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_live_report_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_of_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_set_log_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_stats_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_sync_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_trim_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_copysign_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cos_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cosh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_detach_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_device_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_device_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_div_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_dot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eq_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_erf_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_erfinv_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eval_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_exp2_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_exp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_expm1_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_div_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_rem_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_fma_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_freeze_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_from_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_call_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_full_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_full_like_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_gather_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_gather_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_ge_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_grad_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_graph_detach_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_graph_dot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_graph_reset_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_graph_text_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_gt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_host_call_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_hypot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_import_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_import_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isfinite_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isinf_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isnan_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_jvp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_label_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_last_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_last_status_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_le_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_leading_zeros_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_lerp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_lgamma_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_linspace_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_log10_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_log1p_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_log2_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_log_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_loop_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_loop_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_lt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_matmul_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_max_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_maximum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_faces_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_interpolate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_interpolate_indexed_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_intersect_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_normal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_occluded_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_set_vertices_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_vertices_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_min_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_minimize_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_minimum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mul_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mul_high_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_ne_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_neg_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_not_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_get_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_import_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_parameter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_set_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_set_parameter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_step_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_or_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_popcount_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pow_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_powi_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_prefix_sum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_print_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_put_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_put_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_bits_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_normal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_uniform_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_range_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_reduce_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_release_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rem_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_reshape_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_retain_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rint_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_round_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rsqrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_from_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_like_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_add_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_max_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_max_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_min_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_min_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scope_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scope_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_searchsorted_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_select_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_set_label_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shared_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shl_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shr_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sigmoid_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sign_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sinh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_slice_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_softplus_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sort_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sqrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_stack_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sub_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_next_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_take_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_take_along_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tan_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tanh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_level_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_set_texels_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_texels_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_transpose_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_trunc_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unpin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unwrap_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_variable_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_verify_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_version_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vjp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_add_features_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_buffer_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_context_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_context_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_eval_into_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_feature_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_feature_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_signal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_wait_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_wrap_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_wrap_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_xor_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='abi.c' language='LANG_C99'>
    <type-decl name='char' size-in-bits='8' id='type-id-1'/>
    <array-type-def dimensions='1' type-id='type-id-1' size-in-bits='2048' id='type-id-2'>
      <subrange length='256' type-id='type-id-3' id='type-id-4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='type-id-1' size-in-bits='256' id='type-id-5'>
      <subrange length='32' type-id='type-id-3' id='type-id-6'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='type-id-7'/>
    <type-decl name='int' size-in-bits='32' id='type-id-8'/>
    <type-decl name='long int' size-in-bits='64' id='type-id-9'/>
    <class-decl name='tuff_array_info' size-in-bits='2368' is-struct='yes' visibility='default' id='type-id-10'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rank' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dims' type-id='type-id-12' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='dtype' type-id='type-id-13' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2272'>
        <var-decl name='is_variable' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='is_evaluated' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2336'>
        <var-decl name='is_in_body' type-id='type-id-14' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_context_options' size-in-bits='448' is-struct='yes' visibility='default' id='type-id-15'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='memory_limit' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='threads' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='fast_math' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='no_fusion' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='check_nan' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='keep_history' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_device_info' size-in-bits='2432' is-struct='yes' visibility='default' id='type-id-16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='type-id-5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='description' type-id='type-id-2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='is_gpu' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_hit' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-17'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='t' type-id='type-id-18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='face' type-id='type-id-18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='u' type-id='type-id-18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='v' type-id='type-id-18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='valid' type-id='type-id-18' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_host_array' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-19'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='type-id-20' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dims' type-id='type-id-21' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rank' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='dtype' type-id='type-id-13' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_host_function' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='call' type-id='type-id-23' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='payload' type-id='type-id-20' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='destroy' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_minimize_options' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-25'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='solver' type-id='type-id-26' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='history' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_iterations' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gradient_tolerance' type-id='type-id-7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='loss_tolerance' type-id='type-id-7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_minimize_report' size-in-bits='384' is-struct='yes' visibility='default' id='type-id-27'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='iterations' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='evaluations' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='loss' type-id='type-id-7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='gradient_norm' type-id='type-id-7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='stop' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_optimizer_info' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-28'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='steps' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='method' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_rule' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-29'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='forward' type-id='type-id-30' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reverse' type-id='type-id-30' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='payload' type-id='type-id-20' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='destroy' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_stats' size-in-bits='576' is-struct='yes' visibility='default' id='type-id-31'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='live_nodes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='live_handles' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='device_bytes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='pooled_bytes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='kernels_compiled' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='kernels_launched' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='kernels_cached' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='submissions' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_texture_options' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-32'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='filter' type-id='type-id-33' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='wrap' type-id='type-id-34' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_buffer_info' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-35'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='type-id-36' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='address' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_device' size-in-bits='768' is-struct='yes' visibility='default' id='type-id-37'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='get_instance_proc_addr' type-id='type-id-38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instance' type-id='type-id-39' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='physical_device' type-id='type-id-40' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='device' type-id='type-id-41' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device_info' type-id='type-id-42' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='queue' type-id='type-id-43' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='queue_family' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='lock_queue' type-id='type-id-44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='unlock_queue' type-id='type-id-44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='payload' type-id='type-id-20' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='destroy' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_feature' size-in-bits='2176' is-struct='yes' visibility='default' id='type-id-45'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='type-id-2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='is_extension' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2144'>
        <var-decl name='is_required' type-id='type-id-14' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='type-id-46' size-in-bits='96' id='type-id-34'>
      <subrange length='3' type-id='type-id-3' id='type-id-47'/>
    </array-type-def>
    <typedef-decl name='PFN_vkGetInstanceProcAddr' type-id='type-id-48' id='type-id-38'/>
    <typedef-decl name='PFN_vkVoidFunction' type-id='type-id-49' id='type-id-50'/>
    <typedef-decl name='VkBuffer' type-id='type-id-51' id='type-id-36'/>
    <typedef-decl name='VkDevice' type-id='type-id-52' id='type-id-41'/>
    <typedef-decl name='VkDeviceCreateInfo' type-id='type-id-53' id='type-id-54'/>
    <typedef-decl name='VkInstance' type-id='type-id-55' id='type-id-39'/>
    <typedef-decl name='VkPhysicalDevice' type-id='type-id-56' id='type-id-40'/>
    <typedef-decl name='VkQueue' type-id='type-id-57' id='type-id-43'/>
    <typedef-decl name='VkSemaphore' type-id='type-id-58' id='type-id-59'/>
    <typedef-decl name='__int32_t' type-id='type-id-8' id='type-id-60'/>
    <typedef-decl name='__int64_t' type-id='type-id-9' id='type-id-61'/>
    <typedef-decl name='__uint32_t' type-id='type-id-62' id='type-id-63'/>
    <typedef-decl name='__uint64_t' type-id='type-id-3' id='type-id-64'/>
    <typedef-decl name='int32_t' type-id='type-id-60' id='type-id-65'/>
    <typedef-decl name='int64_t' type-id='type-id-61' id='type-id-66'/>
    <typedef-decl name='tuff_array' type-id='type-id-11' id='type-id-18'/>
    <typedef-decl name='tuff_blob' type-id='type-id-11' id='type-id-67'/>
    <typedef-decl name='tuff_body' type-id='type-id-11' id='type-id-68'/>
    <typedef-decl name='tuff_context' type-id='type-id-11' id='type-id-69'/>
    <typedef-decl name='tuff_context_options' type-id='type-id-15' id='type-id-70'/>
    <typedef-decl name='tuff_destructor' type-id='type-id-71' id='type-id-24'/>
    <typedef-decl name='tuff_dtype' type-id='type-id-14' id='type-id-13'/>
    <typedef-decl name='tuff_filter' type-id='type-id-14' id='type-id-33'/>
    <typedef-decl name='tuff_frozen' type-id='type-id-11' id='type-id-72'/>
    <typedef-decl name='tuff_frozen_callback' type-id='type-id-73' id='type-id-74'/>
    <typedef-decl name='tuff_host_callback' type-id='type-id-75' id='type-id-23'/>
    <typedef-decl name='tuff_log_callback' type-id='type-id-76' id='type-id-77'/>
    <typedef-decl name='tuff_log_topic' type-id='type-id-14' id='type-id-78'/>
    <typedef-decl name='tuff_loss_callback' type-id='type-id-79' id='type-id-80'/>
    <typedef-decl name='tuff_mesh' type-id='type-id-11' id='type-id-81'/>
    <typedef-decl name='tuff_method' type-id='type-id-14' id='type-id-82'/>
    <typedef-decl name='tuff_optimizer' type-id='type-id-11' id='type-id-83'/>
    <typedef-decl name='tuff_reduction' type-id='type-id-14' id='type-id-84'/>
    <typedef-decl name='tuff_rule_callback' type-id='type-id-85' id='type-id-30'/>
    <typedef-decl name='tuff_scope' type-id='type-id-11' id='type-id-86'/>
    <typedef-decl name='tuff_setting' type-id='type-id-14' id='type-id-87'/>
    <typedef-decl name='tuff_solver' type-id='type-id-14' id='type-id-26'/>
    <typedef-decl name='tuff_status' type-id='type-id-65' id='type-id-88'/>
    <typedef-decl name='tuff_texture' type-id='type-id-11' id='type-id-89'/>
    <typedef-decl name='tuff_vulkan_buffer' type-id='type-id-11' id='type-id-90'/>
    <typedef-decl name='tuff_vulkan_queue_callback' type-id='type-id-71' id='type-id-44'/>
    <typedef-decl name='tuff_wrap' type-id='type-id-14' id='type-id-46'/>
    <typedef-decl name='uint32_t' type-id='type-id-63' id='type-id-14'/>
    <typedef-decl name='uint64_t' type-id='type-id-64' id='type-id-11'/>
    <array-type-def dimensions='1' type-id='type-id-11' size-in-bits='2048' id='type-id-12'>
      <subrange length='32' type-id='type-id-3' id='type-id-6'/>
    </array-type-def>
    <type-decl name='unsigned int' size-in-bits='32' id='type-id-62'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-3'/>
    <pointer-type-def type-id='type-id-91' size-in-bits='64' id='type-id-51'/>
    <pointer-type-def type-id='type-id-54' size-in-bits='64' id='type-id-92'/>
    <pointer-type-def type-id='type-id-93' size-in-bits='64' id='type-id-52'/>
    <pointer-type-def type-id='type-id-94' size-in-bits='64' id='type-id-55'/>
    <pointer-type-def type-id='type-id-95' size-in-bits='64' id='type-id-56'/>
    <pointer-type-def type-id='type-id-96' size-in-bits='64' id='type-id-57'/>
    <pointer-type-def type-id='type-id-97' size-in-bits='64' id='type-id-58'/>
    <qualified-type-def type-id='type-id-54' const='yes' id='type-id-98'/>
    <pointer-type-def type-id='type-id-98' size-in-bits='64' id='type-id-42'/>
    <qualified-type-def type-id='type-id-1' const='yes' id='type-id-99'/>
    <pointer-type-def type-id='type-id-99' size-in-bits='64' id='type-id-100'/>
    <pointer-type-def type-id='type-id-101' size-in-bits='64' id='type-id-102'/>
    <qualified-type-def type-id='type-id-66' const='yes' id='type-id-103'/>
    <pointer-type-def type-id='type-id-103' size-in-bits='64' id='type-id-104'/>
    <qualified-type-def type-id='type-id-18' const='yes' id='type-id-105'/>
    <pointer-type-def type-id='type-id-105' size-in-bits='64' id='type-id-106'/>
    <qualified-type-def type-id='type-id-15' const='yes' id='type-id-107'/>
    <qualified-type-def type-id='type-id-70' const='yes' id='type-id-108'/>
    <pointer-type-def type-id='type-id-107' size-in-bits='64' id='type-id-109'/>
    <pointer-type-def type-id='type-id-108' size-in-bits='64' id='type-id-110'/>
    <qualified-type-def type-id='type-id-19' const='yes' id='type-id-111'/>
    <pointer-type-def type-id='type-id-111' size-in-bits='64' id='type-id-112'/>
    <qualified-type-def type-id='type-id-22' const='yes' id='type-id-113'/>
    <pointer-type-def type-id='type-id-113' size-in-bits='64' id='type-id-114'/>
    <qualified-type-def type-id='type-id-25' const='yes' id='type-id-115'/>
    <pointer-type-def type-id='type-id-115' size-in-bits='64' id='type-id-116'/>
    <qualified-type-def type-id='type-id-29' const='yes' id='type-id-117'/>
    <pointer-type-def type-id='type-id-117' size-in-bits='64' id='type-id-118'/>
    <qualified-type-def type-id='type-id-32' const='yes' id='type-id-119'/>
    <pointer-type-def type-id='type-id-119' size-in-bits='64' id='type-id-120'/>
    <qualified-type-def type-id='type-id-37' const='yes' id='type-id-121'/>
    <pointer-type-def type-id='type-id-121' size-in-bits='64' id='type-id-122'/>
    <qualified-type-def type-id='type-id-11' const='yes' id='type-id-123'/>
    <pointer-type-def type-id='type-id-123' size-in-bits='64' id='type-id-21'/>
    <pointer-type-def type-id='type-id-7' size-in-bits='64' id='type-id-124'/>
    <pointer-type-def type-id='type-id-18' size-in-bits='64' id='type-id-125'/>
    <pointer-type-def type-id='type-id-10' size-in-bits='64' id='type-id-126'/>
    <pointer-type-def type-id='type-id-16' size-in-bits='64' id='type-id-127'/>
    <pointer-type-def type-id='type-id-17' size-in-bits='64' id='type-id-128'/>
    <pointer-type-def type-id='type-id-27' size-in-bits='64' id='type-id-129'/>
    <pointer-type-def type-id='type-id-28' size-in-bits='64' id='type-id-130'/>
    <pointer-type-def type-id='type-id-31' size-in-bits='64' id='type-id-131'/>
    <pointer-type-def type-id='type-id-35' size-in-bits='64' id='type-id-132'/>
    <pointer-type-def type-id='type-id-37' size-in-bits='64' id='type-id-133'/>
    <pointer-type-def type-id='type-id-45' size-in-bits='64' id='type-id-134'/>
    <pointer-type-def type-id='type-id-135' size-in-bits='64' id='type-id-48'/>
    <pointer-type-def type-id='type-id-136' size-in-bits='64' id='type-id-137'/>
    <pointer-type-def type-id='type-id-138' size-in-bits='64' id='type-id-139'/>
    <pointer-type-def type-id='type-id-140' size-in-bits='64' id='type-id-141'/>
    <pointer-type-def type-id='type-id-142' size-in-bits='64' id='type-id-143'/>
    <pointer-type-def type-id='type-id-144' size-in-bits='64' id='type-id-145'/>
    <pointer-type-def type-id='type-id-146' size-in-bits='64' id='type-id-147'/>
    <pointer-type-def type-id='type-id-148' size-in-bits='64' id='type-id-149'/>
    <pointer-type-def type-id='type-id-150' size-in-bits='64' id='type-id-151'/>
    <pointer-type-def type-id='type-id-152' size-in-bits='64' id='type-id-153'/>
    <pointer-type-def type-id='type-id-154' size-in-bits='64' id='type-id-155'/>
    <pointer-type-def type-id='type-id-156' size-in-bits='64' id='type-id-157'/>
    <pointer-type-def type-id='type-id-158' size-in-bits='64' id='type-id-159'/>
    <pointer-type-def type-id='type-id-160' size-in-bits='64' id='type-id-161'/>
    <pointer-type-def type-id='type-id-162' size-in-bits='64' id='type-id-163'/>
    <pointer-type-def type-id='type-id-164' size-in-bits='64' id='type-id-165'/>
    <pointer-type-def type-id='type-id-166' size-in-bits='64' id='type-id-167'/>
    <pointer-type-def type-id='type-id-168' size-in-bits='64' id='type-id-169'/>
    <pointer-type-def type-id='type-id-170' size-in-bits='64' id='type-id-171'/>
    <pointer-type-def type-id='type-id-172' size-in-bits='64' id='type-id-173'/>
    <pointer-type-def type-id='type-id-174' size-in-bits='64' id='type-id-175'/>
    <pointer-type-def type-id='type-id-176' size-in-bits='64' id='type-id-177'/>
    <pointer-type-def type-id='type-id-178' size-in-bits='64' id='type-id-179'/>
    <pointer-type-def type-id='type-id-180' size-in-bits='64' id='type-id-181'/>
    <pointer-type-def type-id='type-id-182' size-in-bits='64' id='type-id-183'/>
    <pointer-type-def type-id='type-id-184' size-in-bits='64' id='type-id-185'/>
    <pointer-type-def type-id='type-id-186' size-in-bits='64' id='type-id-187'/>
    <pointer-type-def type-id='type-id-188' size-in-bits='64' id='type-id-189'/>
    <pointer-type-def type-id='type-id-190' size-in-bits='64' id='type-id-191'/>
    <pointer-type-def type-id='type-id-192' size-in-bits='64' id='type-id-193'/>
    <pointer-type-def type-id='type-id-194' size-in-bits='64' id='type-id-195'/>
    <pointer-type-def type-id='type-id-196' size-in-bits='64' id='type-id-197'/>
    <pointer-type-def type-id='type-id-198' size-in-bits='64' id='type-id-199'/>
    <pointer-type-def type-id='type-id-200' size-in-bits='64' id='type-id-201'/>
    <pointer-type-def type-id='type-id-202' size-in-bits='64' id='type-id-203'/>
    <pointer-type-def type-id='type-id-204' size-in-bits='64' id='type-id-205'/>
    <pointer-type-def type-id='type-id-206' size-in-bits='64' id='type-id-207'/>
    <pointer-type-def type-id='type-id-208' size-in-bits='64' id='type-id-209'/>
    <pointer-type-def type-id='type-id-210' size-in-bits='64' id='type-id-211'/>
    <pointer-type-def type-id='type-id-212' size-in-bits='64' id='type-id-213'/>
    <pointer-type-def type-id='type-id-214' size-in-bits='64' id='type-id-215'/>
    <pointer-type-def type-id='type-id-216' size-in-bits='64' id='type-id-217'/>
    <pointer-type-def type-id='type-id-218' size-in-bits='64' id='type-id-219'/>
    <pointer-type-def type-id='type-id-220' size-in-bits='64' id='type-id-221'/>
    <pointer-type-def type-id='type-id-222' size-in-bits='64' id='type-id-223'/>
    <pointer-type-def type-id='type-id-224' size-in-bits='64' id='type-id-225'/>
    <pointer-type-def type-id='type-id-226' size-in-bits='64' id='type-id-227'/>
    <pointer-type-def type-id='type-id-228' size-in-bits='64' id='type-id-229'/>
    <pointer-type-def type-id='type-id-230' size-in-bits='64' id='type-id-231'/>
    <pointer-type-def type-id='type-id-232' size-in-bits='64' id='type-id-233'/>
    <pointer-type-def type-id='type-id-234' size-in-bits='64' id='type-id-235'/>
    <pointer-type-def type-id='type-id-236' size-in-bits='64' id='type-id-237'/>
    <pointer-type-def type-id='type-id-238' size-in-bits='64' id='type-id-239'/>
    <pointer-type-def type-id='type-id-240' size-in-bits='64' id='type-id-241'/>
    <pointer-type-def type-id='type-id-242' size-in-bits='64' id='type-id-243'/>
    <pointer-type-def type-id='type-id-244' size-in-bits='64' id='type-id-245'/>
    <pointer-type-def type-id='type-id-246' size-in-bits='64' id='type-id-247'/>
    <pointer-type-def type-id='type-id-248' size-in-bits='64' id='type-id-249'/>
    <pointer-type-def type-id='type-id-250' size-in-bits='64' id='type-id-251'/>
    <pointer-type-def type-id='type-id-252' size-in-bits='64' id='type-id-253'/>
    <pointer-type-def type-id='type-id-254' size-in-bits='64' id='type-id-255'/>
    <pointer-type-def type-id='type-id-256' size-in-bits='64' id='type-id-257'/>
    <pointer-type-def type-id='type-id-258' size-in-bits='64' id='type-id-259'/>
    <pointer-type-def type-id='type-id-260' size-in-bits='64' id='type-id-261'/>
    <pointer-type-def type-id='type-id-262' size-in-bits='64' id='type-id-263'/>
    <pointer-type-def type-id='type-id-264' size-in-bits='64' id='type-id-265'/>
    <pointer-type-def type-id='type-id-266' size-in-bits='64' id='type-id-267'/>
    <pointer-type-def type-id='type-id-268' size-in-bits='64' id='type-id-269'/>
    <pointer-type-def type-id='type-id-270' size-in-bits='64' id='type-id-271'/>
    <pointer-type-def type-id='type-id-272' size-in-bits='64' id='type-id-273'/>
    <pointer-type-def type-id='type-id-274' size-in-bits='64' id='type-id-275'/>
    <pointer-type-def type-id='type-id-276' size-in-bits='64' id='type-id-277'/>
    <pointer-type-def type-id='type-id-278' size-in-bits='64' id='type-id-279'/>
    <pointer-type-def type-id='type-id-280' size-in-bits='64' id='type-id-281'/>
    <pointer-type-def type-id='type-id-282' size-in-bits='64' id='type-id-283'/>
    <pointer-type-def type-id='type-id-284' size-in-bits='64' id='type-id-285'/>
    <pointer-type-def type-id='type-id-286' size-in-bits='64' id='type-id-287'/>
    <pointer-type-def type-id='type-id-288' size-in-bits='64' id='type-id-289'/>
    <pointer-type-def type-id='type-id-290' size-in-bits='64' id='type-id-291'/>
    <pointer-type-def type-id='type-id-292' size-in-bits='64' id='type-id-293'/>
    <pointer-type-def type-id='type-id-294' size-in-bits='64' id='type-id-295'/>
    <pointer-type-def type-id='type-id-296' size-in-bits='64' id='type-id-85'/>
    <pointer-type-def type-id='type-id-297' size-in-bits='64' id='type-id-79'/>
    <pointer-type-def type-id='type-id-298' size-in-bits='64' id='type-id-75'/>
    <pointer-type-def type-id='type-id-299' size-in-bits='64' id='type-id-73'/>
    <pointer-type-def type-id='type-id-300' size-in-bits='64' id='type-id-301'/>
    <pointer-type-def type-id='type-id-302' size-in-bits='64' id='type-id-303'/>
    <pointer-type-def type-id='type-id-304' size-in-bits='64' id='type-id-305'/>
    <pointer-type-def type-id='type-id-11' size-in-bits='64' id='type-id-306'/>
    <pointer-type-def type-id='type-id-307' size-in-bits='64' id='type-id-49'/>
    <pointer-type-def type-id='type-id-308' size-in-bits='64' id='type-id-71'/>
    <pointer-type-def type-id='type-id-309' size-in-bits='64' id='type-id-76'/>
    <pointer-type-def type-id='type-id-310' size-in-bits='64' id='type-id-20'/>
    <class-decl name='VkBuffer_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-91'/>
    <class-decl name='VkDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-93'/>
    <class-decl name='VkInstance_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-94'/>
    <class-decl name='VkPhysicalDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-95'/>
    <class-decl name='VkQueue_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-96'/>
    <class-decl name='VkSemaphore_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-97'/>
    <type-decl name='void' id='type-id-310'/>
    <var-decl name='tuff_abs_' type-id='type-id-139' mangled-name='tuff_abs_' visibility='default' elf-symbol-id='tuff_abs_'/>
    <var-decl name='tuff_accumulate_' type-id='type-id-217' mangled-name='tuff_accumulate_' visibility='default' elf-symbol-id='tuff_accumulate_'/>
    <var-decl name='tuff_acos_' type-id='type-id-139' mangled-name='tuff_acos_' visibility='default' elf-symbol-id='tuff_acos_'/>
    <var-decl name='tuff_acosh_' type-id='type-id-139' mangled-name='tuff_acosh_' visibility='default' elf-symbol-id='tuff_acosh_'/>
    <var-decl name='tuff_add_' type-id='type-id-157' mangled-name='tuff_add_' visibility='default' elf-symbol-id='tuff_add_'/>
    <var-decl name='tuff_and_' type-id='type-id-157' mangled-name='tuff_and_' visibility='default' elf-symbol-id='tuff_and_'/>
    <var-decl name='tuff_arange_' type-id='type-id-183' mangled-name='tuff_arange_' visibility='default' elf-symbol-id='tuff_arange_'/>
    <var-decl name='tuff_argsort_' type-id='type-id-151' mangled-name='tuff_argsort_' visibility='default' elf-symbol-id='tuff_argsort_'/>
    <var-decl name='tuff_asin_' type-id='type-id-139' mangled-name='tuff_asin_' visibility='default' elf-symbol-id='tuff_asin_'/>
    <var-decl name='tuff_asinh_' type-id='type-id-139' mangled-name='tuff_asinh_' visibility='default' elf-symbol-id='tuff_asinh_'/>
    <var-decl name='tuff_atan_' type-id='type-id-139' mangled-name='tuff_atan_' visibility='default' elf-symbol-id='tuff_atan_'/>
    <var-decl name='tuff_atan2_' type-id='type-id-157' mangled-name='tuff_atan2_' visibility='default' elf-symbol-id='tuff_atan2_'/>
    <var-decl name='tuff_atanh_' type-id='type-id-139' mangled-name='tuff_atanh_' visibility='default' elf-symbol-id='tuff_atanh_'/>
    <var-decl name='tuff_attach_rule_' type-id='type-id-223' mangled-name='tuff_attach_rule_' visibility='default' elf-symbol-id='tuff_attach_rule_'/>
    <var-decl name='tuff_bitcast_' type-id='type-id-169' mangled-name='tuff_bitcast_' visibility='default' elf-symbol-id='tuff_bitcast_'/>
    <var-decl name='tuff_blob_read_' type-id='type-id-239' mangled-name='tuff_blob_read_' visibility='default' elf-symbol-id='tuff_blob_read_'/>
    <var-decl name='tuff_blob_size_' type-id='type-id-237' mangled-name='tuff_blob_size_' visibility='default' elf-symbol-id='tuff_blob_size_'/>
    <var-decl name='tuff_broadcast_to_' type-id='type-id-145' mangled-name='tuff_broadcast_to_' visibility='default' elf-symbol-id='tuff_broadcast_to_'/>
    <var-decl name='tuff_callback_fail_' type-id='type-id-213' mangled-name='tuff_callback_fail_' visibility='default' elf-symbol-id='tuff_callback_fail_'/>
    <var-decl name='tuff_cast_' type-id='type-id-169' mangled-name='tuff_cast_' visibility='default' elf-symbol-id='tuff_cast_'/>
    <var-decl name='tuff_cbrt_' type-id='type-id-139' mangled-name='tuff_cbrt_' visibility='default' elf-symbol-id='tuff_cbrt_'/>
    <var-decl name='tuff_ceil_' type-id='type-id-139' mangled-name='tuff_ceil_' visibility='default' elf-symbol-id='tuff_ceil_'/>
    <var-decl name='tuff_clear_error_' type-id='type-id-49' mangled-name='tuff_clear_error_' visibility='default' elf-symbol-id='tuff_clear_error_'/>
    <var-decl name='tuff_clip_' type-id='type-id-161' mangled-name='tuff_clip_' visibility='default' elf-symbol-id='tuff_clip_'/>
    <var-decl name='tuff_compress_' type-id='type-id-139' mangled-name='tuff_compress_' visibility='default' elf-symbol-id='tuff_compress_'/>
    <var-decl name='tuff_concatenate_' type-id='type-id-137' mangled-name='tuff_concatenate_' visibility='default' elf-symbol-id='tuff_concatenate_'/>
    <var-decl name='tuff_context_cancel_' type-id='type-id-243' mangled-name='tuff_context_cancel_' visibility='default' elf-symbol-id='tuff_context_cancel_'/>
    <var-decl name='tuff_context_create_' type-id='type-id-199' mangled-name='tuff_context_create_' visibility='default' elf-symbol-id='tuff_context_create_'/>
    <var-decl name='tuff_context_create_with_' type-id='type-id-201' mangled-name='tuff_context_create_with_' visibility='default' elf-symbol-id='tuff_context_create_with_'/>
    <var-decl name='tuff_context_describe_' type-id='type-id-247' mangled-name='tuff_context_describe_' visibility='default' elf-symbol-id='tuff_context_describe_'/>
    <var-decl name='tuff_context_flush_' type-id='type-id-243' mangled-name='tuff_context_flush_' visibility='default' elf-symbol-id='tuff_context_flush_'/>
    <var-decl name='tuff_context_kernel_history_' type-id='type-id-139' mangled-name='tuff_context_kernel_history_' visibility='default' elf-symbol-id='tuff_context_kernel_history_'/>
    <var-decl name='tuff_context_live_report_' type-id='type-id-157' mangled-name='tuff_context_live_report_' visibility='default' elf-symbol-id='tuff_context_live_report_'/>
    <var-decl name='tuff_context_of_' type-id='type-id-139' mangled-name='tuff_context_of_' visibility='default' elf-symbol-id='tuff_context_of_'/>
    <var-decl name='tuff_context_set_log_' type-id='type-id-255' mangled-name='tuff_context_set_log_' visibility='default' elf-symbol-id='tuff_context_set_log_'/>
    <var-decl name='tuff_context_stats_' type-id='type-id-249' mangled-name='tuff_context_stats_' visibility='default' elf-symbol-id='tuff_context_stats_'/>
    <var-decl name='tuff_context_sync_' type-id='type-id-243' mangled-name='tuff_context_sync_' visibility='default' elf-symbol-id='tuff_context_sync_'/>
    <var-decl name='tuff_context_trim_' type-id='type-id-243' mangled-name='tuff_context_trim_' visibility='default' elf-symbol-id='tuff_context_trim_'/>
    <var-decl name='tuff_copysign_' type-id='type-id-157' mangled-name='tuff_copysign_' visibility='default' elf-symbol-id='tuff_copysign_'/>
    <var-decl name='tuff_cos_' type-id='type-id-139' mangled-name='tuff_cos_' visibility='default' elf-symbol-id='tuff_cos_'/>
    <var-decl name='tuff_cosh_' type-id='type-id-139' mangled-name='tuff_cosh_' visibility='default' elf-symbol-id='tuff_cosh_'/>
    <var-decl name='tuff_describe_' type-id='type-id-231' mangled-name='tuff_describe_' visibility='default' elf-symbol-id='tuff_describe_'/>
    <var-decl name='tuff_detach_' type-id='type-id-139' mangled-name='tuff_detach_' visibility='default' elf-symbol-id='tuff_detach_'/>
    <var-decl name='tuff_device_count_' type-id='type-id-295' mangled-name='tuff_device_count_' visibility='default' elf-symbol-id='tuff_device_count_'/>
    <var-decl name='tuff_device_describe_' type-id='type-id-247' mangled-name='tuff_device_describe_' visibility='default' elf-symbol-id='tuff_device_describe_'/>
    <var-decl name='tuff_div_' type-id='type-id-157' mangled-name='tuff_div_' visibility='default' elf-symbol-id='tuff_div_'/>
    <var-decl name='tuff_dot_' type-id='type-id-157' mangled-name='tuff_dot_' visibility='default' elf-symbol-id='tuff_dot_'/>
    <var-decl name='tuff_eq_' type-id='type-id-157' mangled-name='tuff_eq_' visibility='default' elf-symbol-id='tuff_eq_'/>
    <var-decl name='tuff_erf_' type-id='type-id-139' mangled-name='tuff_erf_' visibility='default' elf-symbol-id='tuff_erf_'/>
    <var-decl name='tuff_erfinv_' type-id='type-id-139' mangled-name='tuff_erfinv_' visibility='default' elf-symbol-id='tuff_erfinv_'/>
    <var-decl name='tuff_eval_' type-id='type-id-215' mangled-name='tuff_eval_' visibility='default' elf-symbol-id='tuff_eval_'/>
    <var-decl name='tuff_exp_' type-id='type-id-139' mangled-name='tuff_exp_' visibility='default' elf-symbol-id='tuff_exp_'/>
    <var-decl name='tuff_exp2_' type-id='type-id-139' mangled-name='tuff_exp2_' visibility='default' elf-symbol-id='tuff_exp2_'/>
    <var-decl name='tuff_expm1_' type-id='type-id-139' mangled-name='tuff_expm1_' visibility='default' elf-symbol-id='tuff_expm1_'/>
    <var-decl name='tuff_export_' type-id='type-id-195' mangled-name='tuff_export_' visibility='default' elf-symbol-id='tuff_export_'/>
    <var-decl name='tuff_floor_' type-id='type-id-139' mangled-name='tuff_floor_' visibility='default' elf-symbol-id='tuff_floor_'/>
    <var-decl name='tuff_floor_div_' type-id='type-id-157' mangled-name='tuff_floor_div_' visibility='default' elf-symbol-id='tuff_floor_div_'/>
    <var-decl name='tuff_floor_rem_' type-id='type-id-157' mangled-name='tuff_floor_rem_' visibility='default' elf-symbol-id='tuff_floor_rem_'/>
    <var-decl name='tuff_fma_' type-id='type-id-161' mangled-name='tuff_fma_' visibility='default' elf-symbol-id='tuff_fma_'/>
    <var-decl name='tuff_freeze_' type-id='type-id-205' mangled-name='tuff_freeze_' visibility='default' elf-symbol-id='tuff_freeze_'/>
    <var-decl name='tuff_from_host_' type-id='type-id-187' mangled-name='tuff_from_host_' visibility='default' elf-symbol-id='tuff_from_host_'/>
    <var-decl name='tuff_frozen_call_' type-id='type-id-259' mangled-name='tuff_frozen_call_' visibility='default' elf-symbol-id='tuff_frozen_call_'/>
    <var-decl name='tuff_full_' type-id='type-id-179' mangled-name='tuff_full_' visibility='default' elf-symbol-id='tuff_full_'/>
    <var-decl name='tuff_full_like_' type-id='type-id-147' mangled-name='tuff_full_like_' visibility='default' elf-symbol-id='tuff_full_like_'/>
    <var-decl name='tuff_gather_' type-id='type-id-157' mangled-name='tuff_gather_' visibility='default' elf-symbol-id='tuff_gather_'/>
    <var-decl name='tuff_gather_masked_' type-id='type-id-161' mangled-name='tuff_gather_masked_' visibility='default' elf-symbol-id='tuff_gather_masked_'/>
    <var-decl name='tuff_ge_' type-id='type-id-157' mangled-name='tuff_ge_' visibility='default' elf-symbol-id='tuff_ge_'/>
    <var-decl name='tuff_grad_' type-id='type-id-229' mangled-name='tuff_grad_' visibility='default' elf-symbol-id='tuff_grad_'/>
    <var-decl name='tuff_graph_detach_' type-id='type-id-243' mangled-name='tuff_graph_detach_' visibility='default' elf-symbol-id='tuff_graph_detach_'/>
    <var-decl name='tuff_graph_dot_' type-id='type-id-193' mangled-name='tuff_graph_dot_' visibility='default' elf-symbol-id='tuff_graph_dot_'/>
    <var-decl name='tuff_graph_reset_' type-id='type-id-245' mangled-name='tuff_graph_reset_' visibility='default' elf-symbol-id='tuff_graph_reset_'/>
    <var-decl name='tuff_graph_text_' type-id='type-id-193' mangled-name='tuff_graph_text_' visibility='default' elf-symbol-id='tuff_graph_text_'/>
    <var-decl name='tuff_gt_' type-id='type-id-157' mangled-name='tuff_gt_' visibility='default' elf-symbol-id='tuff_gt_'/>
    <var-decl name='tuff_host_call_' type-id='type-id-221' mangled-name='tuff_host_call_' visibility='default' elf-symbol-id='tuff_host_call_'/>
    <var-decl name='tuff_hypot_' type-id='type-id-157' mangled-name='tuff_hypot_' visibility='default' elf-symbol-id='tuff_hypot_'/>
    <var-decl name='tuff_import_' type-id='type-id-257' mangled-name='tuff_import_' visibility='default' elf-symbol-id='tuff_import_'/>
    <var-decl name='tuff_import_count_' type-id='type-id-301' mangled-name='tuff_import_count_' visibility='default' elf-symbol-id='tuff_import_count_'/>
    <var-decl name='tuff_isfinite_' type-id='type-id-139' mangled-name='tuff_isfinite_' visibility='default' elf-symbol-id='tuff_isfinite_'/>
    <var-decl name='tuff_isinf_' type-id='type-id-139' mangled-name='tuff_isinf_' visibility='default' elf-symbol-id='tuff_isinf_'/>
    <var-decl name='tuff_isnan_' type-id='type-id-139' mangled-name='tuff_isnan_' visibility='default' elf-symbol-id='tuff_isnan_'/>
    <var-decl name='tuff_jvp_' type-id='type-id-219' mangled-name='tuff_jvp_' visibility='default' elf-symbol-id='tuff_jvp_'/>
    <var-decl name='tuff_label_' type-id='type-id-139' mangled-name='tuff_label_' visibility='default' elf-symbol-id='tuff_label_'/>
    <var-decl name='tuff_last_error_' type-id='type-id-102' mangled-name='tuff_last_error_' visibility='default' elf-symbol-id='tuff_last_error_'/>
    <var-decl name='tuff_last_status_' type-id='type-id-211' mangled-name='tuff_last_status_' visibility='default' elf-symbol-id='tuff_last_status_'/>
    <var-decl name='tuff_le_' type-id='type-id-157' mangled-name='tuff_le_' visibility='default' elf-symbol-id='tuff_le_'/>
    <var-decl name='tuff_leading_zeros_' type-id='type-id-139' mangled-name='tuff_leading_zeros_' visibility='default' elf-symbol-id='tuff_leading_zeros_'/>
    <var-decl name='tuff_lerp_' type-id='type-id-161' mangled-name='tuff_lerp_' visibility='default' elf-symbol-id='tuff_lerp_'/>
    <var-decl name='tuff_lgamma_' type-id='type-id-139' mangled-name='tuff_lgamma_' visibility='default' elf-symbol-id='tuff_lgamma_'/>
    <var-decl name='tuff_linspace_' type-id='type-id-177' mangled-name='tuff_linspace_' visibility='default' elf-symbol-id='tuff_linspace_'/>
    <var-decl name='tuff_log_' type-id='type-id-139' mangled-name='tuff_log_' visibility='default' elf-symbol-id='tuff_log_'/>
    <var-decl name='tuff_log10_' type-id='type-id-139' mangled-name='tuff_log10_' visibility='default' elf-symbol-id='tuff_log10_'/>
    <var-decl name='tuff_log1p_' type-id='type-id-139' mangled-name='tuff_log1p_' visibility='default' elf-symbol-id='tuff_log1p_'/>
    <var-decl name='tuff_log2_' type-id='type-id-139' mangled-name='tuff_log2_' visibility='default' elf-symbol-id='tuff_log2_'/>
    <var-decl name='tuff_loop_begin_' type-id='type-id-197' mangled-name='tuff_loop_begin_' visibility='default' elf-symbol-id='tuff_loop_begin_'/>
    <var-decl name='tuff_loop_end_' type-id='type-id-241' mangled-name='tuff_loop_end_' visibility='default' elf-symbol-id='tuff_loop_end_'/>
    <var-decl name='tuff_lt_' type-id='type-id-157' mangled-name='tuff_lt_' visibility='default' elf-symbol-id='tuff_lt_'/>
    <var-decl name='tuff_matmul_' type-id='type-id-157' mangled-name='tuff_matmul_' visibility='default' elf-symbol-id='tuff_matmul_'/>
    <var-decl name='tuff_max_' type-id='type-id-139' mangled-name='tuff_max_' visibility='default' elf-symbol-id='tuff_max_'/>
    <var-decl name='tuff_maximum_' type-id='type-id-157' mangled-name='tuff_maximum_' visibility='default' elf-symbol-id='tuff_maximum_'/>
    <var-decl name='tuff_mesh_create_' type-id='type-id-157' mangled-name='tuff_mesh_create_' visibility='default' elf-symbol-id='tuff_mesh_create_'/>
    <var-decl name='tuff_mesh_faces_' type-id='type-id-139' mangled-name='tuff_mesh_faces_' visibility='default' elf-symbol-id='tuff_mesh_faces_'/>
    <var-decl name='tuff_mesh_interpolate_' type-id='type-id-269' mangled-name='tuff_mesh_interpolate_' visibility='default' elf-symbol-id='tuff_mesh_interpolate_'/>
    <var-decl name='tuff_mesh_interpolate_indexed_' type-id='type-id-271' mangled-name='tuff_mesh_interpolate_indexed_' visibility='default' elf-symbol-id='tuff_mesh_interpolate_indexed_'/>
    <var-decl name='tuff_mesh_intersect_' type-id='type-id-263' mangled-name='tuff_mesh_intersect_' visibility='default' elf-symbol-id='tuff_mesh_intersect_'/>
    <var-decl name='tuff_mesh_normal_' type-id='type-id-267' mangled-name='tuff_mesh_normal_' visibility='default' elf-symbol-id='tuff_mesh_normal_'/>
    <var-decl name='tuff_mesh_occluded_' type-id='type-id-191' mangled-name='tuff_mesh_occluded_' visibility='default' elf-symbol-id='tuff_mesh_occluded_'/>
    <var-decl name='tuff_mesh_set_vertices_' type-id='type-id-265' mangled-name='tuff_mesh_set_vertices_' visibility='default' elf-symbol-id='tuff_mesh_set_vertices_'/>
    <var-decl name='tuff_mesh_vertices_' type-id='type-id-139' mangled-name='tuff_mesh_vertices_' visibility='default' elf-symbol-id='tuff_mesh_vertices_'/>
    <var-decl name='tuff_min_' type-id='type-id-139' mangled-name='tuff_min_' visibility='default' elf-symbol-id='tuff_min_'/>
    <var-decl name='tuff_minimize_' type-id='type-id-261' mangled-name='tuff_minimize_' visibility='default' elf-symbol-id='tuff_minimize_'/>
    <var-decl name='tuff_minimum_' type-id='type-id-157' mangled-name='tuff_minimum_' visibility='default' elf-symbol-id='tuff_minimum_'/>
    <var-decl name='tuff_mul_' type-id='type-id-157' mangled-name='tuff_mul_' visibility='default' elf-symbol-id='tuff_mul_'/>
    <var-decl name='tuff_mul_high_' type-id='type-id-157' mangled-name='tuff_mul_high_' visibility='default' elf-symbol-id='tuff_mul_high_'/>
    <var-decl name='tuff_ne_' type-id='type-id-157' mangled-name='tuff_ne_' visibility='default' elf-symbol-id='tuff_ne_'/>
    <var-decl name='tuff_neg_' type-id='type-id-139' mangled-name='tuff_neg_' visibility='default' elf-symbol-id='tuff_neg_'/>
    <var-decl name='tuff_not_' type-id='type-id-139' mangled-name='tuff_not_' visibility='default' elf-symbol-id='tuff_not_'/>
    <var-decl name='tuff_optimizer_add_' type-id='type-id-277' mangled-name='tuff_optimizer_add_' visibility='default' elf-symbol-id='tuff_optimizer_add_'/>
    <var-decl name='tuff_optimizer_create_' type-id='type-id-169' mangled-name='tuff_optimizer_create_' visibility='default' elf-symbol-id='tuff_optimizer_create_'/>
    <var-decl name='tuff_optimizer_describe_' type-id='type-id-275' mangled-name='tuff_optimizer_describe_' visibility='default' elf-symbol-id='tuff_optimizer_describe_'/>
    <var-decl name='tuff_optimizer_export_' type-id='type-id-139' mangled-name='tuff_optimizer_export_' visibility='default' elf-symbol-id='tuff_optimizer_export_'/>
    <var-decl name='tuff_optimizer_get_' type-id='type-id-283' mangled-name='tuff_optimizer_get_' visibility='default' elf-symbol-id='tuff_optimizer_get_'/>
    <var-decl name='tuff_optimizer_import_' type-id='type-id-207' mangled-name='tuff_optimizer_import_' visibility='default' elf-symbol-id='tuff_optimizer_import_'/>
    <var-decl name='tuff_optimizer_parameter_' type-id='type-id-157' mangled-name='tuff_optimizer_parameter_' visibility='default' elf-symbol-id='tuff_optimizer_parameter_'/>
    <var-decl name='tuff_optimizer_set_' type-id='type-id-281' mangled-name='tuff_optimizer_set_' visibility='default' elf-symbol-id='tuff_optimizer_set_'/>
    <var-decl name='tuff_optimizer_set_parameter_' type-id='type-id-279' mangled-name='tuff_optimizer_set_parameter_' visibility='default' elf-symbol-id='tuff_optimizer_set_parameter_'/>
    <var-decl name='tuff_optimizer_step_' type-id='type-id-273' mangled-name='tuff_optimizer_step_' visibility='default' elf-symbol-id='tuff_optimizer_step_'/>
    <var-decl name='tuff_or_' type-id='type-id-157' mangled-name='tuff_or_' visibility='default' elf-symbol-id='tuff_or_'/>
    <var-decl name='tuff_pin_' type-id='type-id-243' mangled-name='tuff_pin_' visibility='default' elf-symbol-id='tuff_pin_'/>
    <var-decl name='tuff_popcount_' type-id='type-id-139' mangled-name='tuff_popcount_' visibility='default' elf-symbol-id='tuff_popcount_'/>
    <var-decl name='tuff_pow_' type-id='type-id-157' mangled-name='tuff_pow_' visibility='default' elf-symbol-id='tuff_pow_'/>
    <var-decl name='tuff_powi_' type-id='type-id-149' mangled-name='tuff_powi_' visibility='default' elf-symbol-id='tuff_powi_'/>
    <var-decl name='tuff_prefix_sum_' type-id='type-id-153' mangled-name='tuff_prefix_sum_' visibility='default' elf-symbol-id='tuff_prefix_sum_'/>
    <var-decl name='tuff_print_' type-id='type-id-141' mangled-name='tuff_print_' visibility='default' elf-symbol-id='tuff_print_'/>
    <var-decl name='tuff_put_' type-id='type-id-163' mangled-name='tuff_put_' visibility='default' elf-symbol-id='tuff_put_'/>
    <var-decl name='tuff_put_add_' type-id='type-id-163' mangled-name='tuff_put_add_' visibility='default' elf-symbol-id='tuff_put_add_'/>
    <var-decl name='tuff_random_bits_' type-id='type-id-235' mangled-name='tuff_random_bits_' visibility='default' elf-symbol-id='tuff_random_bits_'/>
    <var-decl name='tuff_random_normal_' type-id='type-id-235' mangled-name='tuff_random_normal_' visibility='default' elf-symbol-id='tuff_random_normal_'/>
    <var-decl name='tuff_random_uniform_' type-id='type-id-235' mangled-name='tuff_random_uniform_' visibility='default' elf-symbol-id='tuff_random_uniform_'/>
    <var-decl name='tuff_range_' type-id='type-id-175' mangled-name='tuff_range_' visibility='default' elf-symbol-id='tuff_range_'/>
    <var-decl name='tuff_read_' type-id='type-id-239' mangled-name='tuff_read_' visibility='default' elf-symbol-id='tuff_read_'/>
    <var-decl name='tuff_reduce_' type-id='type-id-171' mangled-name='tuff_reduce_' visibility='default' elf-symbol-id='tuff_reduce_'/>
    <var-decl name='tuff_release_' type-id='type-id-243' mangled-name='tuff_release_' visibility='default' elf-symbol-id='tuff_release_'/>
    <var-decl name='tuff_rem_' type-id='type-id-157' mangled-name='tuff_rem_' visibility='default' elf-symbol-id='tuff_rem_'/>
    <var-decl name='tuff_reshape_' type-id='type-id-145' mangled-name='tuff_reshape_' visibility='default' elf-symbol-id='tuff_reshape_'/>
    <var-decl name='tuff_retain_' type-id='type-id-139' mangled-name='tuff_retain_' visibility='default' elf-symbol-id='tuff_retain_'/>
    <var-decl name='tuff_rint_' type-id='type-id-139' mangled-name='tuff_rint_' visibility='default' elf-symbol-id='tuff_rint_'/>
    <var-decl name='tuff_round_' type-id='type-id-139' mangled-name='tuff_round_' visibility='default' elf-symbol-id='tuff_round_'/>
    <var-decl name='tuff_rsqrt_' type-id='type-id-139' mangled-name='tuff_rsqrt_' visibility='default' elf-symbol-id='tuff_rsqrt_'/>
    <var-decl name='tuff_scalar_' type-id='type-id-173' mangled-name='tuff_scalar_' visibility='default' elf-symbol-id='tuff_scalar_'/>
    <var-decl name='tuff_scalar_from_host_' type-id='type-id-185' mangled-name='tuff_scalar_from_host_' visibility='default' elf-symbol-id='tuff_scalar_from_host_'/>
    <var-decl name='tuff_scalar_like_' type-id='type-id-147' mangled-name='tuff_scalar_like_' visibility='default' elf-symbol-id='tuff_scalar_like_'/>
    <var-decl name='tuff_scatter_' type-id='type-id-161' mangled-name='tuff_scatter_' visibility='default' elf-symbol-id='tuff_scatter_'/>
    <var-decl name='tuff_scatter_add_' type-id='type-id-161' mangled-name='tuff_scatter_add_' visibility='default' elf-symbol-id='tuff_scatter_add_'/>
    <var-decl name='tuff_scatter_add_masked_' type-id='type-id-165' mangled-name='tuff_scatter_add_masked_' visibility='default' elf-symbol-id='tuff_scatter_add_masked_'/>
    <var-decl name='tuff_scatter_masked_' type-id='type-id-165' mangled-name='tuff_scatter_masked_' visibility='default' elf-symbol-id='tuff_scatter_masked_'/>
    <var-decl name='tuff_scatter_max_' type-id='type-id-161' mangled-name='tuff_scatter_max_' visibility='default' elf-symbol-id='tuff_scatter_max_'/>
    <var-decl name='tuff_scatter_max_masked_' type-id='type-id-165' mangled-name='tuff_scatter_max_masked_' visibility='default' elf-symbol-id='tuff_scatter_max_masked_'/>
    <var-decl name='tuff_scatter_min_' type-id='type-id-161' mangled-name='tuff_scatter_min_' visibility='default' elf-symbol-id='tuff_scatter_min_'/>
    <var-decl name='tuff_scatter_min_masked_' type-id='type-id-165' mangled-name='tuff_scatter_min_masked_' visibility='default' elf-symbol-id='tuff_scatter_min_masked_'/>
    <var-decl name='tuff_scope_begin_' type-id='type-id-209' mangled-name='tuff_scope_begin_' visibility='default' elf-symbol-id='tuff_scope_begin_'/>
    <var-decl name='tuff_scope_end_' type-id='type-id-285' mangled-name='tuff_scope_end_' visibility='default' elf-symbol-id='tuff_scope_end_'/>
    <var-decl name='tuff_searchsorted_' type-id='type-id-167' mangled-name='tuff_searchsorted_' visibility='default' elf-symbol-id='tuff_searchsorted_'/>
    <var-decl name='tuff_select_' type-id='type-id-161' mangled-name='tuff_select_' visibility='default' elf-symbol-id='tuff_select_'/>
    <var-decl name='tuff_set_label_' type-id='type-id-227' mangled-name='tuff_set_label_' visibility='default' elf-symbol-id='tuff_set_label_'/>
    <var-decl name='tuff_shared_' type-id='type-id-139' mangled-name='tuff_shared_' visibility='default' elf-symbol-id='tuff_shared_'/>
    <var-decl name='tuff_shl_' type-id='type-id-157' mangled-name='tuff_shl_' visibility='default' elf-symbol-id='tuff_shl_'/>
    <var-decl name='tuff_shr_' type-id='type-id-157' mangled-name='tuff_shr_' visibility='default' elf-symbol-id='tuff_shr_'/>
    <var-decl name='tuff_sigmoid_' type-id='type-id-139' mangled-name='tuff_sigmoid_' visibility='default' elf-symbol-id='tuff_sigmoid_'/>
    <var-decl name='tuff_sign_' type-id='type-id-139' mangled-name='tuff_sign_' visibility='default' elf-symbol-id='tuff_sign_'/>
    <var-decl name='tuff_sin_' type-id='type-id-139' mangled-name='tuff_sin_' visibility='default' elf-symbol-id='tuff_sin_'/>
    <var-decl name='tuff_sinh_' type-id='type-id-139' mangled-name='tuff_sinh_' visibility='default' elf-symbol-id='tuff_sinh_'/>
    <var-decl name='tuff_slice_' type-id='type-id-155' mangled-name='tuff_slice_' visibility='default' elf-symbol-id='tuff_slice_'/>
    <var-decl name='tuff_softplus_' type-id='type-id-139' mangled-name='tuff_softplus_' visibility='default' elf-symbol-id='tuff_softplus_'/>
    <var-decl name='tuff_sort_' type-id='type-id-151' mangled-name='tuff_sort_' visibility='default' elf-symbol-id='tuff_sort_'/>
    <var-decl name='tuff_sqrt_' type-id='type-id-139' mangled-name='tuff_sqrt_' visibility='default' elf-symbol-id='tuff_sqrt_'/>
    <var-decl name='tuff_stack_' type-id='type-id-137' mangled-name='tuff_stack_' visibility='default' elf-symbol-id='tuff_stack_'/>
    <var-decl name='tuff_sub_' type-id='type-id-157' mangled-name='tuff_sub_' visibility='default' elf-symbol-id='tuff_sub_'/>
    <var-decl name='tuff_sum_' type-id='type-id-139' mangled-name='tuff_sum_' visibility='default' elf-symbol-id='tuff_sum_'/>
    <var-decl name='tuff_switch_begin_' type-id='type-id-139' mangled-name='tuff_switch_begin_' visibility='default' elf-symbol-id='tuff_switch_begin_'/>
    <var-decl name='tuff_switch_end_' type-id='type-id-229' mangled-name='tuff_switch_end_' visibility='default' elf-symbol-id='tuff_switch_end_'/>
    <var-decl name='tuff_switch_next_' type-id='type-id-245' mangled-name='tuff_switch_next_' visibility='default' elf-symbol-id='tuff_switch_next_'/>
    <var-decl name='tuff_take_' type-id='type-id-159' mangled-name='tuff_take_' visibility='default' elf-symbol-id='tuff_take_'/>
    <var-decl name='tuff_take_along_' type-id='type-id-159' mangled-name='tuff_take_along_' visibility='default' elf-symbol-id='tuff_take_along_'/>
    <var-decl name='tuff_tan_' type-id='type-id-139' mangled-name='tuff_tan_' visibility='default' elf-symbol-id='tuff_tan_'/>
    <var-decl name='tuff_tanh_' type-id='type-id-139' mangled-name='tuff_tanh_' visibility='default' elf-symbol-id='tuff_tanh_'/>
    <var-decl name='tuff_texture_create_' type-id='type-id-303' mangled-name='tuff_texture_create_' visibility='default' elf-symbol-id='tuff_texture_create_'/>
    <var-decl name='tuff_texture_sample_' type-id='type-id-287' mangled-name='tuff_texture_sample_' visibility='default' elf-symbol-id='tuff_texture_sample_'/>
    <var-decl name='tuff_texture_sample_level_' type-id='type-id-289' mangled-name='tuff_texture_sample_level_' visibility='default' elf-symbol-id='tuff_texture_sample_level_'/>
    <var-decl name='tuff_texture_set_texels_' type-id='type-id-265' mangled-name='tuff_texture_set_texels_' visibility='default' elf-symbol-id='tuff_texture_set_texels_'/>
    <var-decl name='tuff_texture_texels_' type-id='type-id-139' mangled-name='tuff_texture_texels_' visibility='default' elf-symbol-id='tuff_texture_texels_'/>
    <var-decl name='tuff_transpose_' type-id='type-id-143' mangled-name='tuff_transpose_' visibility='default' elf-symbol-id='tuff_transpose_'/>
    <var-decl name='tuff_trunc_' type-id='type-id-139' mangled-name='tuff_trunc_' visibility='default' elf-symbol-id='tuff_trunc_'/>
    <var-decl name='tuff_unpin_' type-id='type-id-243' mangled-name='tuff_unpin_' visibility='default' elf-symbol-id='tuff_unpin_'/>
    <var-decl name='tuff_unwrap_' type-id='type-id-243' mangled-name='tuff_unwrap_' visibility='default' elf-symbol-id='tuff_unwrap_'/>
    <var-decl name='tuff_variable_' type-id='type-id-139' mangled-name='tuff_variable_' visibility='default' elf-symbol-id='tuff_variable_'/>
    <var-decl name='tuff_verify_' type-id='type-id-243' mangled-name='tuff_verify_' visibility='default' elf-symbol-id='tuff_verify_'/>
    <var-decl name='tuff_version_' type-id='type-id-305' mangled-name='tuff_version_' visibility='default' elf-symbol-id='tuff_version_'/>
    <var-decl name='tuff_vjp_' type-id='type-id-219' mangled-name='tuff_vjp_' visibility='default' elf-symbol-id='tuff_vjp_'/>
    <var-decl name='tuff_vulkan_add_features_' type-id='type-id-225' mangled-name='tuff_vulkan_add_features_' visibility='default' elf-symbol-id='tuff_vulkan_add_features_'/>
    <var-decl name='tuff_vulkan_buffer_describe_' type-id='type-id-291' mangled-name='tuff_vulkan_buffer_describe_' visibility='default' elf-symbol-id='tuff_vulkan_buffer_describe_'/>
    <var-decl name='tuff_vulkan_context_create_' type-id='type-id-203' mangled-name='tuff_vulkan_context_create_' visibility='default' elf-symbol-id='tuff_vulkan_context_create_'/>
    <var-decl name='tuff_vulkan_context_describe_' type-id='type-id-251' mangled-name='tuff_vulkan_context_describe_' visibility='default' elf-symbol-id='tuff_vulkan_context_describe_'/>
    <var-decl name='tuff_vulkan_eval_into_' type-id='type-id-233' mangled-name='tuff_vulkan_eval_into_' visibility='default' elf-symbol-id='tuff_vulkan_eval_into_'/>
    <var-decl name='tuff_vulkan_export_' type-id='type-id-139' mangled-name='tuff_vulkan_export_' visibility='default' elf-symbol-id='tuff_vulkan_export_'/>
    <var-decl name='tuff_vulkan_feature_count_' type-id='type-id-295' mangled-name='tuff_vulkan_feature_count_' visibility='default' elf-symbol-id='tuff_vulkan_feature_count_'/>
    <var-decl name='tuff_vulkan_feature_describe_' type-id='type-id-293' mangled-name='tuff_vulkan_feature_describe_' visibility='default' elf-symbol-id='tuff_vulkan_feature_describe_'/>
    <var-decl name='tuff_vulkan_signal_' type-id='type-id-253' mangled-name='tuff_vulkan_signal_' visibility='default' elf-symbol-id='tuff_vulkan_signal_'/>
    <var-decl name='tuff_vulkan_wait_' type-id='type-id-253' mangled-name='tuff_vulkan_wait_' visibility='default' elf-symbol-id='tuff_vulkan_wait_'/>
    <var-decl name='tuff_vulkan_wrap_' type-id='type-id-181' mangled-name='tuff_vulkan_wrap_' visibility='default' elf-symbol-id='tuff_vulkan_wrap_'/>
    <var-decl name='tuff_wrap_host_' type-id='type-id-189' mangled-name='tuff_wrap_host_' visibility='default' elf-symbol-id='tuff_wrap_host_'/>
    <var-decl name='tuff_xor_' type-id='type-id-157' mangled-name='tuff_xor_' visibility='default' elf-symbol-id='tuff_xor_'/>
    <class-decl name='VkDeviceCreateInfo' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-53'/>
    <function-type size-in-bits='64' id='type-id-101'>
      <return type-id='type-id-100'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-210'>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-212'>
      <parameter type-id='type-id-100'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-214'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-216'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-218'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-220'>
      <parameter type-id='type-id-114'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-222'>
      <parameter type-id='type-id-118'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-224'>
      <parameter type-id='type-id-122'/>
      <parameter type-id='type-id-92'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-260'>
      <parameter type-id='type-id-80'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-116'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-129'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-294'>
      <parameter type-id='type-id-306'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-242'>
      <parameter type-id='type-id-69'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-232'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-36'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-252'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-59'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-226'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-100'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-262'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-128'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-244'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-272'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-228'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-286'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-288'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-284'>
      <parameter type-id='type-id-86'/>
      <parameter type-id='type-id-21'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-230'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-126'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-246'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-127'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-274'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-130'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-248'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-290'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-132'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-250'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-133'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-292'>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-134'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-236'>
      <parameter type-id='type-id-67'/>
      <parameter type-id='type-id-306'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-264'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-240'>
      <parameter type-id='type-id-68'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-258'>
      <parameter type-id='type-id-72'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-306'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-276'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-266'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-278'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-280'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-87'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-282'>
      <parameter type-id='type-id-83'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-87'/>
      <parameter type-id='type-id-124'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-234'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-268'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-270'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-254'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-77'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-238'>
      <parameter type-id='type-id-67'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-256'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-296'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-297'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-298'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-112'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-112'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-299'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <parameter type-id='type-id-306'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-300'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-306'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-208'>
      <return type-id='type-id-86'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-304'>
      <return type-id='type-id-14'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-198'>
      <parameter type-id='type-id-100'/>
      <return type-id='type-id-69'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-200'>
      <parameter type-id='type-id-100'/>
      <parameter type-id='type-id-109'/>
      <return type-id='type-id-69'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-192'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-67'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-136'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-66'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-196'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-125'/>
      <return type-id='type-id-68'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-194'>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-67'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-202'>
      <parameter type-id='type-id-122'/>
      <parameter type-id='type-id-110'/>
      <return type-id='type-id-69'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-138'>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-140'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-100'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-142'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-190'>
      <parameter type-id='type-id-81'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-106'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-302'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-120'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-144'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-21'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-146'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-204'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-74'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-72'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-148'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-150'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-152'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-154'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-66'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-156'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-168'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-13'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-180'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-36'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-170'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-84'/>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-172'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-174'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-176'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-178'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-158'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-160'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-166'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-182'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-162'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-66'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-164'>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-184'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-20'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-186'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-188'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-24'/>
      <return type-id='type-id-18'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-206'>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-83'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-307'>
      <return type-id='type-id-310'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-135'>
      <parameter type-id='type-id-39'/>
      <parameter type-id='type-id-100'/>
      <return type-id='type-id-50'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-308'>
      <parameter type-id='type-id-20'/>
      <return type-id='type-id-310'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-309'>
      <parameter type-id='type-id-20'/>
      <parameter type-id='type-id-78'/>
      <parameter type-id='type-id-100'/>
      <return type-id='type-id-310'/>
    </function-type>
  </abi-instr>
</abi-corpus>

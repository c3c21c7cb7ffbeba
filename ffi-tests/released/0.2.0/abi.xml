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
    <elf-symbol name='tuff_average_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_bin_edges_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_bincount_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_bitcast_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_blob_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_blob_size_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_broadcast_to_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_callback_fail_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cast_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cbrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_ceil_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cholesky_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cholesky_solve_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_clear_error_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_clip_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_compress_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_concatenate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_conjugate_gradients_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_conjugate_gradients_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_cancel_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_create_with_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_default_float_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_flush_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_kernel_history_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_live_report_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_of_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_set_log_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_stats_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_sync_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_context_trim_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_conv_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_convolve_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_copysign_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_correlate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_correlation_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cos_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cosh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_covariance_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_cross_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_det_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_det_entries_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_detach_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_deviation_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_device_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_device_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_diagonal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_diagonal_matrix_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_diff_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_div_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_dot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eigh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eigvalsh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_einsum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eq_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_erf_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_erfinv_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eval_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_exp2_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_exp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_expm1_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_eye_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_finite_difference_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_fixed_point_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_fixed_point_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_flip_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_div_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_floor_rem_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_fma_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_freeze_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frequency_encoding_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_from_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_call_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_describe_input_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_describe_output_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_import_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_set_structure_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_frozen_structure_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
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
    <elf-symbol name='tuff_has_derivative_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_hash_grid_encode_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_hash_grid_rows_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_hessian_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_histogram_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_host_call_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_hypot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_import_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_import_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_interp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_inv_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isclose_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isfinite_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isinf_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_isnan_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_iterate_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_iterate_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_jacobian_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_jvp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_kron_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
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
    <elf-symbol name='tuff_log_softmax_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_logaddexp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_loop_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_loop_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_lstsq_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_lt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_matmul_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_matrix_norm_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_matrix_power_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_matrix_rank_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_max_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_maximum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_edge_gradients_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_faces_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_interpolate_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_interpolate_indexed_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_intersect_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_laplacian_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_normal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_occluded_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_sample_silhouette_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_set_vertices_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_smooth_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_vertex_normals_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mesh_vertices_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_min_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_minimize_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_minimum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mul_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_mul_high_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_nan_reduce_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_nan_to_num_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_ne_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_neg_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_nextafter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_not_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_note_conversion_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_descend_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_get_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_import_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_moment_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_parameter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_set_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_set_moment_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_set_parameter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_step_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_optimizer_take_rows_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_or_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_outer_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pad_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pad_with_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pinv_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_plan_text_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_polyval_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_popcount_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_pow_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_powi_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_prefix_sum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_print_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_put_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_put_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_put_slice_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_qr_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_quantile_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_bits_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_normal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_random_uniform_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_range_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_read_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_reduce_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_release_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rem_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_repeat_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_repeat_each_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_reshape_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_retain_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rint_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_roll_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_root_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_root_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_round_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_round_to_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_rsqrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_running_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_from_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scalar_like_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scan_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scan_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_add_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_add_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_max_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_max_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_min_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_min_masked_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scatter_mul_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scope_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_scope_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_searchsorted_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_select_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_separable_filter_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_set_label_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shared_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shl_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_shr_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sigmoid_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sign_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_signbit_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sinc_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sinh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_slice_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_slogdet_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_smoothstep_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_softmax_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_softplus_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_solve_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_solve_entries_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_solve_triangular_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sort_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_spherical_harmonics_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sqrt_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_stack_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sub_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_sum_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_svd_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_svdvals_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_switch_next_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_take_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_take_along_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tan_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tanh_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tensordot_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_level_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_points_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_sample_points_level_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_set_texels_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_texture_texels_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tile_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_trace_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_transpose_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_trapezoid_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_tril_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_triu_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_trunc_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unique_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unpin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unstack_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_unwrap_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_variable_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_variance_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vector_norm_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_verify_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_version_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_view_host_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vjp_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vmap_begin_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vmap_end_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_add_features_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_buffer_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_context_create_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_context_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_eval_into_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_eval_into_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_export_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_feature_count_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_feature_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_prepare_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_prepared_check_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_prepared_describe_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_prepared_describe_output_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_read_image_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_record_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_signal_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_wait_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_vulkan_wrap_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_watch_signals_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tuff_with_scalar_' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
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
    <class-decl name='tuff_context_options' size-in-bits='512' is-struct='yes' visibility='default' id='type-id-15'>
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
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='default_float' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_conv_options' size-in-bits='576' is-struct='yes' visibility='default' id='type-id-16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='extent' type-id='type-id-17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='boundary' type-id='type-id-18' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='before' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='after' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='stride' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='dilation' type-id='type-id-19' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='groups' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_device_info' size-in-bits='2432' is-struct='yes' visibility='default' id='type-id-20'>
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
    <class-decl name='tuff_frozen_info' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-21'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output_count' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_hash_grid' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-22'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dimensions' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='levels' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='table_size' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='coarsest' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='finest' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='interpolation' type-id='type-id-23' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_hit' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-24'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='t' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='face' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='u' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='v' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='valid' type-id='type-id-25' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_host_array' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-26'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dims' type-id='type-id-28' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='rank' type-id='type-id-14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='dtype' type-id='type-id-13' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_host_function' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-29'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='call' type-id='type-id-30' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='payload' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='destroy' type-id='type-id-31' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_host_view' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-32'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bytes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='payload' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='release' type-id='type-id-31' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_minimize_options' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-33'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='solver' type-id='type-id-34' visibility='default'/>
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
    <class-decl name='tuff_minimize_report' size-in-bits='384' is-struct='yes' visibility='default' id='type-id-35'>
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
    <class-decl name='tuff_optimizer_info' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-36'>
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
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='moments' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_rule' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-37'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='forward' type-id='type-id-38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reverse' type-id='type-id-38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='payload' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='destroy' type-id='type-id-31' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_silhouette' size-in-bits='768' is-struct='yes' visibility='default' id='type-id-39'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='point' type-id='type-id-40' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='normal' type-id='type-id-40' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='weight' type-id='type-id-25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='hit' type-id='type-id-24' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_solve_options' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-41'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tolerance' type-id='type-id-7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_iterations' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='is_solved' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_stats' size-in-bits='576' is-struct='yes' visibility='default' id='type-id-42'>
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
    <class-decl name='tuff_texture_options' size-in-bits='192' is-struct='yes' visibility='default' id='type-id-43'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='filter' type-id='type-id-44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='wrap' type-id='type-id-45' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_argument' size-in-bits='384' is-struct='yes' visibility='default' id='type-id-46'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='type-id-47' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='image' type-id='type-id-48' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='scalar' type-id='type-id-7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_buffer_info' size-in-bits='320' is-struct='yes' visibility='default' id='type-id-49'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='buffer' type-id='type-id-47' visibility='default'/>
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
    <class-decl name='tuff_vulkan_device' size-in-bits='768' is-struct='yes' visibility='default' id='type-id-50'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='get_instance_proc_addr' type-id='type-id-51' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='instance' type-id='type-id-52' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='physical_device' type-id='type-id-53' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='device' type-id='type-id-54' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='device_info' type-id='type-id-55' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='queue' type-id='type-id-56' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='queue_family' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='lock_queue' type-id='type-id-57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='unlock_queue' type-id='type-id-57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='payload' type-id='type-id-27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='destroy' type-id='type-id-31' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_feature' size-in-bits='2176' is-struct='yes' visibility='default' id='type-id-58'>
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
    <class-decl name='tuff_vulkan_image' size-in-bits='576' is-struct='yes' visibility='default' id='type-id-59'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='image' type-id='type-id-60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='format' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='width' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='height' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mip_level' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='array_layer' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='layout' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='final_layout' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tuff_vulkan_prepared_info' size-in-bits='256' is-struct='yes' visibility='default' id='type-id-61'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output_count' type-id='type-id-11' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dispatches' type-id='type-id-11' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='type-id-25' size-in-bits='192' id='type-id-40'>
      <subrange length='3' type-id='type-id-3' id='type-id-62'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='type-id-63' size-in-bits='96' id='type-id-45'>
      <subrange length='3' type-id='type-id-3' id='type-id-62'/>
    </array-type-def>
    <typedef-decl name='PFN_vkGetInstanceProcAddr' type-id='type-id-64' id='type-id-51'/>
    <typedef-decl name='PFN_vkVoidFunction' type-id='type-id-65' id='type-id-66'/>
    <typedef-decl name='VkBuffer' type-id='type-id-67' id='type-id-47'/>
    <typedef-decl name='VkCommandBuffer' type-id='type-id-68' id='type-id-69'/>
    <typedef-decl name='VkDevice' type-id='type-id-70' id='type-id-54'/>
    <typedef-decl name='VkDeviceCreateInfo' type-id='type-id-71' id='type-id-72'/>
    <typedef-decl name='VkImage' type-id='type-id-73' id='type-id-60'/>
    <typedef-decl name='VkInstance' type-id='type-id-74' id='type-id-52'/>
    <typedef-decl name='VkPhysicalDevice' type-id='type-id-75' id='type-id-53'/>
    <typedef-decl name='VkQueue' type-id='type-id-76' id='type-id-56'/>
    <typedef-decl name='VkSemaphore' type-id='type-id-77' id='type-id-78'/>
    <typedef-decl name='__int32_t' type-id='type-id-8' id='type-id-79'/>
    <typedef-decl name='__int64_t' type-id='type-id-9' id='type-id-80'/>
    <typedef-decl name='__uint32_t' type-id='type-id-81' id='type-id-82'/>
    <typedef-decl name='__uint64_t' type-id='type-id-3' id='type-id-83'/>
    <typedef-decl name='int32_t' type-id='type-id-79' id='type-id-84'/>
    <typedef-decl name='int64_t' type-id='type-id-80' id='type-id-85'/>
    <typedef-decl name='tuff_array' type-id='type-id-11' id='type-id-25'/>
    <typedef-decl name='tuff_array_info' type-id='type-id-10' id='type-id-86'/>
    <typedef-decl name='tuff_between' type-id='type-id-14' id='type-id-87'/>
    <typedef-decl name='tuff_blob' type-id='type-id-11' id='type-id-88'/>
    <typedef-decl name='tuff_body' type-id='type-id-11' id='type-id-89'/>
    <typedef-decl name='tuff_context' type-id='type-id-11' id='type-id-90'/>
    <typedef-decl name='tuff_context_options' type-id='type-id-15' id='type-id-91'/>
    <typedef-decl name='tuff_destructor' type-id='type-id-92' id='type-id-31'/>
    <typedef-decl name='tuff_dtype' type-id='type-id-14' id='type-id-13'/>
    <typedef-decl name='tuff_extent' type-id='type-id-14' id='type-id-17'/>
    <typedef-decl name='tuff_filter' type-id='type-id-14' id='type-id-44'/>
    <typedef-decl name='tuff_frozen' type-id='type-id-11' id='type-id-93'/>
    <typedef-decl name='tuff_frozen_callback' type-id='type-id-94' id='type-id-95'/>
    <typedef-decl name='tuff_handlers_callback' type-id='type-id-96' id='type-id-97'/>
    <typedef-decl name='tuff_host_callback' type-id='type-id-98' id='type-id-30'/>
    <typedef-decl name='tuff_interpolation' type-id='type-id-14' id='type-id-23'/>
    <typedef-decl name='tuff_log_callback' type-id='type-id-99' id='type-id-100'/>
    <typedef-decl name='tuff_log_topic' type-id='type-id-14' id='type-id-101'/>
    <typedef-decl name='tuff_loss_callback' type-id='type-id-102' id='type-id-103'/>
    <typedef-decl name='tuff_mesh' type-id='type-id-11' id='type-id-104'/>
    <typedef-decl name='tuff_method' type-id='type-id-14' id='type-id-105'/>
    <typedef-decl name='tuff_norm' type-id='type-id-14' id='type-id-106'/>
    <typedef-decl name='tuff_op' type-id='type-id-14' id='type-id-107'/>
    <typedef-decl name='tuff_optimizer' type-id='type-id-11' id='type-id-108'/>
    <typedef-decl name='tuff_padding' type-id='type-id-14' id='type-id-18'/>
    <typedef-decl name='tuff_patience_callback' type-id='type-id-109' id='type-id-110'/>
    <typedef-decl name='tuff_reduction' type-id='type-id-14' id='type-id-111'/>
    <typedef-decl name='tuff_rule_callback' type-id='type-id-112' id='type-id-38'/>
    <typedef-decl name='tuff_scope' type-id='type-id-11' id='type-id-113'/>
    <typedef-decl name='tuff_setting' type-id='type-id-14' id='type-id-114'/>
    <typedef-decl name='tuff_solver' type-id='type-id-14' id='type-id-34'/>
    <typedef-decl name='tuff_status' type-id='type-id-84' id='type-id-115'/>
    <typedef-decl name='tuff_texture' type-id='type-id-11' id='type-id-116'/>
    <typedef-decl name='tuff_vulkan_buffer' type-id='type-id-11' id='type-id-117'/>
    <typedef-decl name='tuff_vulkan_image' type-id='type-id-59' id='type-id-118'/>
    <typedef-decl name='tuff_vulkan_prepared' type-id='type-id-11' id='type-id-119'/>
    <typedef-decl name='tuff_vulkan_queue_callback' type-id='type-id-92' id='type-id-57'/>
    <typedef-decl name='tuff_wrap' type-id='type-id-14' id='type-id-63'/>
    <typedef-decl name='uint32_t' type-id='type-id-82' id='type-id-14'/>
    <typedef-decl name='uint64_t' type-id='type-id-83' id='type-id-11'/>
    <array-type-def dimensions='1' type-id='type-id-14' size-in-bits='96' id='type-id-19'>
      <subrange length='3' type-id='type-id-3' id='type-id-62'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='type-id-11' size-in-bits='2048' id='type-id-12'>
      <subrange length='32' type-id='type-id-3' id='type-id-6'/>
    </array-type-def>
    <type-decl name='unsigned int' size-in-bits='32' id='type-id-81'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='type-id-3'/>
    <pointer-type-def type-id='type-id-120' size-in-bits='64' id='type-id-67'/>
    <pointer-type-def type-id='type-id-121' size-in-bits='64' id='type-id-68'/>
    <pointer-type-def type-id='type-id-72' size-in-bits='64' id='type-id-122'/>
    <pointer-type-def type-id='type-id-123' size-in-bits='64' id='type-id-70'/>
    <pointer-type-def type-id='type-id-124' size-in-bits='64' id='type-id-73'/>
    <pointer-type-def type-id='type-id-125' size-in-bits='64' id='type-id-74'/>
    <pointer-type-def type-id='type-id-126' size-in-bits='64' id='type-id-75'/>
    <pointer-type-def type-id='type-id-127' size-in-bits='64' id='type-id-76'/>
    <pointer-type-def type-id='type-id-128' size-in-bits='64' id='type-id-77'/>
    <qualified-type-def type-id='type-id-72' const='yes' id='type-id-129'/>
    <pointer-type-def type-id='type-id-129' size-in-bits='64' id='type-id-55'/>
    <qualified-type-def type-id='type-id-1' const='yes' id='type-id-130'/>
    <pointer-type-def type-id='type-id-130' size-in-bits='64' id='type-id-131'/>
    <pointer-type-def type-id='type-id-132' size-in-bits='64' id='type-id-133'/>
    <qualified-type-def type-id='type-id-85' const='yes' id='type-id-134'/>
    <pointer-type-def type-id='type-id-134' size-in-bits='64' id='type-id-135'/>
    <qualified-type-def type-id='type-id-25' const='yes' id='type-id-136'/>
    <pointer-type-def type-id='type-id-136' size-in-bits='64' id='type-id-137'/>
    <qualified-type-def type-id='type-id-15' const='yes' id='type-id-138'/>
    <qualified-type-def type-id='type-id-91' const='yes' id='type-id-139'/>
    <pointer-type-def type-id='type-id-138' size-in-bits='64' id='type-id-140'/>
    <pointer-type-def type-id='type-id-139' size-in-bits='64' id='type-id-141'/>
    <qualified-type-def type-id='type-id-16' const='yes' id='type-id-142'/>
    <pointer-type-def type-id='type-id-142' size-in-bits='64' id='type-id-143'/>
    <qualified-type-def type-id='type-id-22' const='yes' id='type-id-144'/>
    <pointer-type-def type-id='type-id-144' size-in-bits='64' id='type-id-145'/>
    <qualified-type-def type-id='type-id-26' const='yes' id='type-id-146'/>
    <pointer-type-def type-id='type-id-146' size-in-bits='64' id='type-id-147'/>
    <qualified-type-def type-id='type-id-29' const='yes' id='type-id-148'/>
    <pointer-type-def type-id='type-id-148' size-in-bits='64' id='type-id-149'/>
    <qualified-type-def type-id='type-id-33' const='yes' id='type-id-150'/>
    <pointer-type-def type-id='type-id-150' size-in-bits='64' id='type-id-151'/>
    <qualified-type-def type-id='type-id-37' const='yes' id='type-id-152'/>
    <pointer-type-def type-id='type-id-152' size-in-bits='64' id='type-id-153'/>
    <qualified-type-def type-id='type-id-41' const='yes' id='type-id-154'/>
    <pointer-type-def type-id='type-id-154' size-in-bits='64' id='type-id-155'/>
    <qualified-type-def type-id='type-id-43' const='yes' id='type-id-156'/>
    <pointer-type-def type-id='type-id-156' size-in-bits='64' id='type-id-157'/>
    <qualified-type-def type-id='type-id-46' const='yes' id='type-id-158'/>
    <pointer-type-def type-id='type-id-158' size-in-bits='64' id='type-id-159'/>
    <qualified-type-def type-id='type-id-50' const='yes' id='type-id-160'/>
    <pointer-type-def type-id='type-id-160' size-in-bits='64' id='type-id-161'/>
    <qualified-type-def type-id='type-id-59' const='yes' id='type-id-162'/>
    <qualified-type-def type-id='type-id-118' const='yes' id='type-id-163'/>
    <pointer-type-def type-id='type-id-162' size-in-bits='64' id='type-id-164'/>
    <pointer-type-def type-id='type-id-163' size-in-bits='64' id='type-id-48'/>
    <qualified-type-def type-id='type-id-14' const='yes' id='type-id-165'/>
    <pointer-type-def type-id='type-id-165' size-in-bits='64' id='type-id-166'/>
    <qualified-type-def type-id='type-id-11' const='yes' id='type-id-167'/>
    <pointer-type-def type-id='type-id-167' size-in-bits='64' id='type-id-28'/>
    <pointer-type-def type-id='type-id-168' size-in-bits='64' id='type-id-109'/>
    <pointer-type-def type-id='type-id-7' size-in-bits='64' id='type-id-169'/>
    <pointer-type-def type-id='type-id-25' size-in-bits='64' id='type-id-170'/>
    <pointer-type-def type-id='type-id-10' size-in-bits='64' id='type-id-171'/>
    <pointer-type-def type-id='type-id-86' size-in-bits='64' id='type-id-172'/>
    <pointer-type-def type-id='type-id-20' size-in-bits='64' id='type-id-173'/>
    <pointer-type-def type-id='type-id-13' size-in-bits='64' id='type-id-174'/>
    <pointer-type-def type-id='type-id-21' size-in-bits='64' id='type-id-175'/>
    <pointer-type-def type-id='type-id-24' size-in-bits='64' id='type-id-176'/>
    <pointer-type-def type-id='type-id-32' size-in-bits='64' id='type-id-177'/>
    <pointer-type-def type-id='type-id-35' size-in-bits='64' id='type-id-178'/>
    <pointer-type-def type-id='type-id-36' size-in-bits='64' id='type-id-179'/>
    <pointer-type-def type-id='type-id-39' size-in-bits='64' id='type-id-180'/>
    <pointer-type-def type-id='type-id-42' size-in-bits='64' id='type-id-181'/>
    <pointer-type-def type-id='type-id-49' size-in-bits='64' id='type-id-182'/>
    <pointer-type-def type-id='type-id-50' size-in-bits='64' id='type-id-183'/>
    <pointer-type-def type-id='type-id-58' size-in-bits='64' id='type-id-184'/>
    <pointer-type-def type-id='type-id-61' size-in-bits='64' id='type-id-185'/>
    <pointer-type-def type-id='type-id-186' size-in-bits='64' id='type-id-64'/>
    <pointer-type-def type-id='type-id-187' size-in-bits='64' id='type-id-188'/>
    <pointer-type-def type-id='type-id-189' size-in-bits='64' id='type-id-190'/>
    <pointer-type-def type-id='type-id-191' size-in-bits='64' id='type-id-192'/>
    <pointer-type-def type-id='type-id-193' size-in-bits='64' id='type-id-194'/>
    <pointer-type-def type-id='type-id-195' size-in-bits='64' id='type-id-196'/>
    <pointer-type-def type-id='type-id-197' size-in-bits='64' id='type-id-198'/>
    <pointer-type-def type-id='type-id-199' size-in-bits='64' id='type-id-200'/>
    <pointer-type-def type-id='type-id-201' size-in-bits='64' id='type-id-202'/>
    <pointer-type-def type-id='type-id-203' size-in-bits='64' id='type-id-204'/>
    <pointer-type-def type-id='type-id-205' size-in-bits='64' id='type-id-206'/>
    <pointer-type-def type-id='type-id-207' size-in-bits='64' id='type-id-208'/>
    <pointer-type-def type-id='type-id-209' size-in-bits='64' id='type-id-210'/>
    <pointer-type-def type-id='type-id-211' size-in-bits='64' id='type-id-212'/>
    <pointer-type-def type-id='type-id-213' size-in-bits='64' id='type-id-214'/>
    <pointer-type-def type-id='type-id-215' size-in-bits='64' id='type-id-216'/>
    <pointer-type-def type-id='type-id-217' size-in-bits='64' id='type-id-218'/>
    <pointer-type-def type-id='type-id-219' size-in-bits='64' id='type-id-220'/>
    <pointer-type-def type-id='type-id-221' size-in-bits='64' id='type-id-222'/>
    <pointer-type-def type-id='type-id-223' size-in-bits='64' id='type-id-224'/>
    <pointer-type-def type-id='type-id-225' size-in-bits='64' id='type-id-226'/>
    <pointer-type-def type-id='type-id-227' size-in-bits='64' id='type-id-228'/>
    <pointer-type-def type-id='type-id-229' size-in-bits='64' id='type-id-230'/>
    <pointer-type-def type-id='type-id-231' size-in-bits='64' id='type-id-232'/>
    <pointer-type-def type-id='type-id-233' size-in-bits='64' id='type-id-234'/>
    <pointer-type-def type-id='type-id-235' size-in-bits='64' id='type-id-236'/>
    <pointer-type-def type-id='type-id-237' size-in-bits='64' id='type-id-238'/>
    <pointer-type-def type-id='type-id-239' size-in-bits='64' id='type-id-240'/>
    <pointer-type-def type-id='type-id-241' size-in-bits='64' id='type-id-242'/>
    <pointer-type-def type-id='type-id-243' size-in-bits='64' id='type-id-244'/>
    <pointer-type-def type-id='type-id-245' size-in-bits='64' id='type-id-246'/>
    <pointer-type-def type-id='type-id-247' size-in-bits='64' id='type-id-248'/>
    <pointer-type-def type-id='type-id-249' size-in-bits='64' id='type-id-250'/>
    <pointer-type-def type-id='type-id-251' size-in-bits='64' id='type-id-252'/>
    <pointer-type-def type-id='type-id-253' size-in-bits='64' id='type-id-254'/>
    <pointer-type-def type-id='type-id-255' size-in-bits='64' id='type-id-256'/>
    <pointer-type-def type-id='type-id-257' size-in-bits='64' id='type-id-258'/>
    <pointer-type-def type-id='type-id-259' size-in-bits='64' id='type-id-260'/>
    <pointer-type-def type-id='type-id-261' size-in-bits='64' id='type-id-262'/>
    <pointer-type-def type-id='type-id-263' size-in-bits='64' id='type-id-264'/>
    <pointer-type-def type-id='type-id-265' size-in-bits='64' id='type-id-266'/>
    <pointer-type-def type-id='type-id-267' size-in-bits='64' id='type-id-268'/>
    <pointer-type-def type-id='type-id-269' size-in-bits='64' id='type-id-270'/>
    <pointer-type-def type-id='type-id-271' size-in-bits='64' id='type-id-272'/>
    <pointer-type-def type-id='type-id-273' size-in-bits='64' id='type-id-274'/>
    <pointer-type-def type-id='type-id-275' size-in-bits='64' id='type-id-276'/>
    <pointer-type-def type-id='type-id-277' size-in-bits='64' id='type-id-278'/>
    <pointer-type-def type-id='type-id-279' size-in-bits='64' id='type-id-280'/>
    <pointer-type-def type-id='type-id-281' size-in-bits='64' id='type-id-282'/>
    <pointer-type-def type-id='type-id-283' size-in-bits='64' id='type-id-284'/>
    <pointer-type-def type-id='type-id-285' size-in-bits='64' id='type-id-286'/>
    <pointer-type-def type-id='type-id-287' size-in-bits='64' id='type-id-288'/>
    <pointer-type-def type-id='type-id-289' size-in-bits='64' id='type-id-290'/>
    <pointer-type-def type-id='type-id-291' size-in-bits='64' id='type-id-292'/>
    <pointer-type-def type-id='type-id-293' size-in-bits='64' id='type-id-294'/>
    <pointer-type-def type-id='type-id-295' size-in-bits='64' id='type-id-296'/>
    <pointer-type-def type-id='type-id-297' size-in-bits='64' id='type-id-298'/>
    <pointer-type-def type-id='type-id-299' size-in-bits='64' id='type-id-300'/>
    <pointer-type-def type-id='type-id-301' size-in-bits='64' id='type-id-302'/>
    <pointer-type-def type-id='type-id-303' size-in-bits='64' id='type-id-304'/>
    <pointer-type-def type-id='type-id-305' size-in-bits='64' id='type-id-306'/>
    <pointer-type-def type-id='type-id-307' size-in-bits='64' id='type-id-308'/>
    <pointer-type-def type-id='type-id-309' size-in-bits='64' id='type-id-310'/>
    <pointer-type-def type-id='type-id-311' size-in-bits='64' id='type-id-312'/>
    <pointer-type-def type-id='type-id-313' size-in-bits='64' id='type-id-314'/>
    <pointer-type-def type-id='type-id-315' size-in-bits='64' id='type-id-316'/>
    <pointer-type-def type-id='type-id-317' size-in-bits='64' id='type-id-318'/>
    <pointer-type-def type-id='type-id-319' size-in-bits='64' id='type-id-320'/>
    <pointer-type-def type-id='type-id-321' size-in-bits='64' id='type-id-322'/>
    <pointer-type-def type-id='type-id-323' size-in-bits='64' id='type-id-324'/>
    <pointer-type-def type-id='type-id-325' size-in-bits='64' id='type-id-326'/>
    <pointer-type-def type-id='type-id-327' size-in-bits='64' id='type-id-328'/>
    <pointer-type-def type-id='type-id-329' size-in-bits='64' id='type-id-330'/>
    <pointer-type-def type-id='type-id-331' size-in-bits='64' id='type-id-332'/>
    <pointer-type-def type-id='type-id-333' size-in-bits='64' id='type-id-334'/>
    <pointer-type-def type-id='type-id-335' size-in-bits='64' id='type-id-336'/>
    <pointer-type-def type-id='type-id-337' size-in-bits='64' id='type-id-338'/>
    <pointer-type-def type-id='type-id-339' size-in-bits='64' id='type-id-340'/>
    <pointer-type-def type-id='type-id-341' size-in-bits='64' id='type-id-342'/>
    <pointer-type-def type-id='type-id-343' size-in-bits='64' id='type-id-344'/>
    <pointer-type-def type-id='type-id-345' size-in-bits='64' id='type-id-346'/>
    <pointer-type-def type-id='type-id-347' size-in-bits='64' id='type-id-348'/>
    <pointer-type-def type-id='type-id-349' size-in-bits='64' id='type-id-350'/>
    <pointer-type-def type-id='type-id-351' size-in-bits='64' id='type-id-352'/>
    <pointer-type-def type-id='type-id-353' size-in-bits='64' id='type-id-354'/>
    <pointer-type-def type-id='type-id-355' size-in-bits='64' id='type-id-356'/>
    <pointer-type-def type-id='type-id-357' size-in-bits='64' id='type-id-358'/>
    <pointer-type-def type-id='type-id-359' size-in-bits='64' id='type-id-360'/>
    <pointer-type-def type-id='type-id-361' size-in-bits='64' id='type-id-362'/>
    <pointer-type-def type-id='type-id-363' size-in-bits='64' id='type-id-364'/>
    <pointer-type-def type-id='type-id-365' size-in-bits='64' id='type-id-366'/>
    <pointer-type-def type-id='type-id-367' size-in-bits='64' id='type-id-368'/>
    <pointer-type-def type-id='type-id-369' size-in-bits='64' id='type-id-370'/>
    <pointer-type-def type-id='type-id-371' size-in-bits='64' id='type-id-372'/>
    <pointer-type-def type-id='type-id-373' size-in-bits='64' id='type-id-374'/>
    <pointer-type-def type-id='type-id-375' size-in-bits='64' id='type-id-376'/>
    <pointer-type-def type-id='type-id-377' size-in-bits='64' id='type-id-378'/>
    <pointer-type-def type-id='type-id-379' size-in-bits='64' id='type-id-380'/>
    <pointer-type-def type-id='type-id-381' size-in-bits='64' id='type-id-382'/>
    <pointer-type-def type-id='type-id-383' size-in-bits='64' id='type-id-384'/>
    <pointer-type-def type-id='type-id-385' size-in-bits='64' id='type-id-386'/>
    <pointer-type-def type-id='type-id-387' size-in-bits='64' id='type-id-388'/>
    <pointer-type-def type-id='type-id-389' size-in-bits='64' id='type-id-390'/>
    <pointer-type-def type-id='type-id-391' size-in-bits='64' id='type-id-392'/>
    <pointer-type-def type-id='type-id-393' size-in-bits='64' id='type-id-394'/>
    <pointer-type-def type-id='type-id-395' size-in-bits='64' id='type-id-396'/>
    <pointer-type-def type-id='type-id-397' size-in-bits='64' id='type-id-398'/>
    <pointer-type-def type-id='type-id-399' size-in-bits='64' id='type-id-400'/>
    <pointer-type-def type-id='type-id-401' size-in-bits='64' id='type-id-402'/>
    <pointer-type-def type-id='type-id-403' size-in-bits='64' id='type-id-404'/>
    <pointer-type-def type-id='type-id-405' size-in-bits='64' id='type-id-406'/>
    <pointer-type-def type-id='type-id-407' size-in-bits='64' id='type-id-408'/>
    <pointer-type-def type-id='type-id-409' size-in-bits='64' id='type-id-410'/>
    <pointer-type-def type-id='type-id-411' size-in-bits='64' id='type-id-412'/>
    <pointer-type-def type-id='type-id-413' size-in-bits='64' id='type-id-414'/>
    <pointer-type-def type-id='type-id-415' size-in-bits='64' id='type-id-416'/>
    <pointer-type-def type-id='type-id-417' size-in-bits='64' id='type-id-418'/>
    <pointer-type-def type-id='type-id-419' size-in-bits='64' id='type-id-420'/>
    <pointer-type-def type-id='type-id-421' size-in-bits='64' id='type-id-422'/>
    <pointer-type-def type-id='type-id-423' size-in-bits='64' id='type-id-424'/>
    <pointer-type-def type-id='type-id-425' size-in-bits='64' id='type-id-426'/>
    <pointer-type-def type-id='type-id-427' size-in-bits='64' id='type-id-428'/>
    <pointer-type-def type-id='type-id-429' size-in-bits='64' id='type-id-430'/>
    <pointer-type-def type-id='type-id-431' size-in-bits='64' id='type-id-432'/>
    <pointer-type-def type-id='type-id-433' size-in-bits='64' id='type-id-434'/>
    <pointer-type-def type-id='type-id-435' size-in-bits='64' id='type-id-436'/>
    <pointer-type-def type-id='type-id-437' size-in-bits='64' id='type-id-438'/>
    <pointer-type-def type-id='type-id-439' size-in-bits='64' id='type-id-440'/>
    <pointer-type-def type-id='type-id-441' size-in-bits='64' id='type-id-442'/>
    <pointer-type-def type-id='type-id-443' size-in-bits='64' id='type-id-444'/>
    <pointer-type-def type-id='type-id-445' size-in-bits='64' id='type-id-446'/>
    <pointer-type-def type-id='type-id-447' size-in-bits='64' id='type-id-448'/>
    <pointer-type-def type-id='type-id-449' size-in-bits='64' id='type-id-450'/>
    <pointer-type-def type-id='type-id-451' size-in-bits='64' id='type-id-452'/>
    <pointer-type-def type-id='type-id-453' size-in-bits='64' id='type-id-96'/>
    <pointer-type-def type-id='type-id-454' size-in-bits='64' id='type-id-112'/>
    <pointer-type-def type-id='type-id-455' size-in-bits='64' id='type-id-102'/>
    <pointer-type-def type-id='type-id-456' size-in-bits='64' id='type-id-98'/>
    <pointer-type-def type-id='type-id-457' size-in-bits='64' id='type-id-94'/>
    <pointer-type-def type-id='type-id-458' size-in-bits='64' id='type-id-459'/>
    <pointer-type-def type-id='type-id-460' size-in-bits='64' id='type-id-461'/>
    <pointer-type-def type-id='type-id-462' size-in-bits='64' id='type-id-463'/>
    <pointer-type-def type-id='type-id-464' size-in-bits='64' id='type-id-465'/>
    <pointer-type-def type-id='type-id-14' size-in-bits='64' id='type-id-466'/>
    <pointer-type-def type-id='type-id-11' size-in-bits='64' id='type-id-467'/>
    <pointer-type-def type-id='type-id-468' size-in-bits='64' id='type-id-65'/>
    <pointer-type-def type-id='type-id-469' size-in-bits='64' id='type-id-92'/>
    <pointer-type-def type-id='type-id-470' size-in-bits='64' id='type-id-99'/>
    <pointer-type-def type-id='type-id-471' size-in-bits='64' id='type-id-27'/>
    <class-decl name='VkBuffer_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-120'/>
    <class-decl name='VkCommandBuffer_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-121'/>
    <class-decl name='VkDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-123'/>
    <class-decl name='VkImage_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-124'/>
    <class-decl name='VkInstance_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-125'/>
    <class-decl name='VkPhysicalDevice_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-126'/>
    <class-decl name='VkQueue_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-127'/>
    <class-decl name='VkSemaphore_T' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-128'/>
    <type-decl name='void' id='type-id-471'/>
    <var-decl name='tuff_abs_' type-id='type-id-194' mangled-name='tuff_abs_' visibility='default' elf-symbol-id='tuff_abs_'/>
    <var-decl name='tuff_accumulate_' type-id='type-id-324' mangled-name='tuff_accumulate_' visibility='default' elf-symbol-id='tuff_accumulate_'/>
    <var-decl name='tuff_acos_' type-id='type-id-194' mangled-name='tuff_acos_' visibility='default' elf-symbol-id='tuff_acos_'/>
    <var-decl name='tuff_acosh_' type-id='type-id-194' mangled-name='tuff_acosh_' visibility='default' elf-symbol-id='tuff_acosh_'/>
    <var-decl name='tuff_add_' type-id='type-id-226' mangled-name='tuff_add_' visibility='default' elf-symbol-id='tuff_add_'/>
    <var-decl name='tuff_and_' type-id='type-id-226' mangled-name='tuff_and_' visibility='default' elf-symbol-id='tuff_and_'/>
    <var-decl name='tuff_arange_' type-id='type-id-278' mangled-name='tuff_arange_' visibility='default' elf-symbol-id='tuff_arange_'/>
    <var-decl name='tuff_argsort_' type-id='type-id-218' mangled-name='tuff_argsort_' visibility='default' elf-symbol-id='tuff_argsort_'/>
    <var-decl name='tuff_asin_' type-id='type-id-194' mangled-name='tuff_asin_' visibility='default' elf-symbol-id='tuff_asin_'/>
    <var-decl name='tuff_asinh_' type-id='type-id-194' mangled-name='tuff_asinh_' visibility='default' elf-symbol-id='tuff_asinh_'/>
    <var-decl name='tuff_atan_' type-id='type-id-194' mangled-name='tuff_atan_' visibility='default' elf-symbol-id='tuff_atan_'/>
    <var-decl name='tuff_atan2_' type-id='type-id-226' mangled-name='tuff_atan2_' visibility='default' elf-symbol-id='tuff_atan2_'/>
    <var-decl name='tuff_atanh_' type-id='type-id-194' mangled-name='tuff_atanh_' visibility='default' elf-symbol-id='tuff_atanh_'/>
    <var-decl name='tuff_attach_rule_' type-id='type-id-340' mangled-name='tuff_attach_rule_' visibility='default' elf-symbol-id='tuff_attach_rule_'/>
    <var-decl name='tuff_average_' type-id='type-id-230' mangled-name='tuff_average_' visibility='default' elf-symbol-id='tuff_average_'/>
    <var-decl name='tuff_bin_edges_' type-id='type-id-258' mangled-name='tuff_bin_edges_' visibility='default' elf-symbol-id='tuff_bin_edges_'/>
    <var-decl name='tuff_bincount_' type-id='type-id-258' mangled-name='tuff_bincount_' visibility='default' elf-symbol-id='tuff_bincount_'/>
    <var-decl name='tuff_bitcast_' type-id='type-id-260' mangled-name='tuff_bitcast_' visibility='default' elf-symbol-id='tuff_bitcast_'/>
    <var-decl name='tuff_blob_read_' type-id='type-id-366' mangled-name='tuff_blob_read_' visibility='default' elf-symbol-id='tuff_blob_read_'/>
    <var-decl name='tuff_blob_size_' type-id='type-id-364' mangled-name='tuff_blob_size_' visibility='default' elf-symbol-id='tuff_blob_size_'/>
    <var-decl name='tuff_broadcast_to_' type-id='type-id-208' mangled-name='tuff_broadcast_to_' visibility='default' elf-symbol-id='tuff_broadcast_to_'/>
    <var-decl name='tuff_callback_fail_' type-id='type-id-320' mangled-name='tuff_callback_fail_' visibility='default' elf-symbol-id='tuff_callback_fail_'/>
    <var-decl name='tuff_cast_' type-id='type-id-260' mangled-name='tuff_cast_' visibility='default' elf-symbol-id='tuff_cast_'/>
    <var-decl name='tuff_cbrt_' type-id='type-id-194' mangled-name='tuff_cbrt_' visibility='default' elf-symbol-id='tuff_cbrt_'/>
    <var-decl name='tuff_ceil_' type-id='type-id-194' mangled-name='tuff_ceil_' visibility='default' elf-symbol-id='tuff_ceil_'/>
    <var-decl name='tuff_cholesky_' type-id='type-id-260' mangled-name='tuff_cholesky_' visibility='default' elf-symbol-id='tuff_cholesky_'/>
    <var-decl name='tuff_cholesky_solve_' type-id='type-id-254' mangled-name='tuff_cholesky_solve_' visibility='default' elf-symbol-id='tuff_cholesky_solve_'/>
    <var-decl name='tuff_clear_error_' type-id='type-id-65' mangled-name='tuff_clear_error_' visibility='default' elf-symbol-id='tuff_clear_error_'/>
    <var-decl name='tuff_clip_' type-id='type-id-258' mangled-name='tuff_clip_' visibility='default' elf-symbol-id='tuff_clip_'/>
    <var-decl name='tuff_compress_' type-id='type-id-194' mangled-name='tuff_compress_' visibility='default' elf-symbol-id='tuff_compress_'/>
    <var-decl name='tuff_concatenate_' type-id='type-id-192' mangled-name='tuff_concatenate_' visibility='default' elf-symbol-id='tuff_concatenate_'/>
    <var-decl name='tuff_conjugate_gradients_begin_' type-id='type-id-298' mangled-name='tuff_conjugate_gradients_begin_' visibility='default' elf-symbol-id='tuff_conjugate_gradients_begin_'/>
    <var-decl name='tuff_conjugate_gradients_end_' type-id='type-id-370' mangled-name='tuff_conjugate_gradients_end_' visibility='default' elf-symbol-id='tuff_conjugate_gradients_end_'/>
    <var-decl name='tuff_context_cancel_' type-id='type-id-380' mangled-name='tuff_context_cancel_' visibility='default' elf-symbol-id='tuff_context_cancel_'/>
    <var-decl name='tuff_context_create_' type-id='type-id-306' mangled-name='tuff_context_create_' visibility='default' elf-symbol-id='tuff_context_create_'/>
    <var-decl name='tuff_context_create_with_' type-id='type-id-308' mangled-name='tuff_context_create_with_' visibility='default' elf-symbol-id='tuff_context_create_with_'/>
    <var-decl name='tuff_context_default_float_' type-id='type-id-386' mangled-name='tuff_context_default_float_' visibility='default' elf-symbol-id='tuff_context_default_float_'/>
    <var-decl name='tuff_context_describe_' type-id='type-id-384' mangled-name='tuff_context_describe_' visibility='default' elf-symbol-id='tuff_context_describe_'/>
    <var-decl name='tuff_context_flush_' type-id='type-id-380' mangled-name='tuff_context_flush_' visibility='default' elf-symbol-id='tuff_context_flush_'/>
    <var-decl name='tuff_context_kernel_history_' type-id='type-id-194' mangled-name='tuff_context_kernel_history_' visibility='default' elf-symbol-id='tuff_context_kernel_history_'/>
    <var-decl name='tuff_context_live_report_' type-id='type-id-226' mangled-name='tuff_context_live_report_' visibility='default' elf-symbol-id='tuff_context_live_report_'/>
    <var-decl name='tuff_context_of_' type-id='type-id-194' mangled-name='tuff_context_of_' visibility='default' elf-symbol-id='tuff_context_of_'/>
    <var-decl name='tuff_context_set_log_' type-id='type-id-394' mangled-name='tuff_context_set_log_' visibility='default' elf-symbol-id='tuff_context_set_log_'/>
    <var-decl name='tuff_context_stats_' type-id='type-id-388' mangled-name='tuff_context_stats_' visibility='default' elf-symbol-id='tuff_context_stats_'/>
    <var-decl name='tuff_context_sync_' type-id='type-id-380' mangled-name='tuff_context_sync_' visibility='default' elf-symbol-id='tuff_context_sync_'/>
    <var-decl name='tuff_context_trim_' type-id='type-id-380' mangled-name='tuff_context_trim_' visibility='default' elf-symbol-id='tuff_context_trim_'/>
    <var-decl name='tuff_conv_' type-id='type-id-236' mangled-name='tuff_conv_' visibility='default' elf-symbol-id='tuff_conv_'/>
    <var-decl name='tuff_convolve_' type-id='type-id-254' mangled-name='tuff_convolve_' visibility='default' elf-symbol-id='tuff_convolve_'/>
    <var-decl name='tuff_copysign_' type-id='type-id-226' mangled-name='tuff_copysign_' visibility='default' elf-symbol-id='tuff_copysign_'/>
    <var-decl name='tuff_correlate_' type-id='type-id-254' mangled-name='tuff_correlate_' visibility='default' elf-symbol-id='tuff_correlate_'/>
    <var-decl name='tuff_correlation_' type-id='type-id-194' mangled-name='tuff_correlation_' visibility='default' elf-symbol-id='tuff_correlation_'/>
    <var-decl name='tuff_cos_' type-id='type-id-194' mangled-name='tuff_cos_' visibility='default' elf-symbol-id='tuff_cos_'/>
    <var-decl name='tuff_cosh_' type-id='type-id-194' mangled-name='tuff_cosh_' visibility='default' elf-symbol-id='tuff_cosh_'/>
    <var-decl name='tuff_covariance_' type-id='type-id-210' mangled-name='tuff_covariance_' visibility='default' elf-symbol-id='tuff_covariance_'/>
    <var-decl name='tuff_cross_' type-id='type-id-226' mangled-name='tuff_cross_' visibility='default' elf-symbol-id='tuff_cross_'/>
    <var-decl name='tuff_describe_' type-id='type-id-350' mangled-name='tuff_describe_' visibility='default' elf-symbol-id='tuff_describe_'/>
    <var-decl name='tuff_det_' type-id='type-id-194' mangled-name='tuff_det_' visibility='default' elf-symbol-id='tuff_det_'/>
    <var-decl name='tuff_det_entries_' type-id='type-id-190' mangled-name='tuff_det_entries_' visibility='default' elf-symbol-id='tuff_det_entries_'/>
    <var-decl name='tuff_detach_' type-id='type-id-194' mangled-name='tuff_detach_' visibility='default' elf-symbol-id='tuff_detach_'/>
    <var-decl name='tuff_deviation_' type-id='type-id-200' mangled-name='tuff_deviation_' visibility='default' elf-symbol-id='tuff_deviation_'/>
    <var-decl name='tuff_device_count_' type-id='type-id-452' mangled-name='tuff_device_count_' visibility='default' elf-symbol-id='tuff_device_count_'/>
    <var-decl name='tuff_device_describe_' type-id='type-id-384' mangled-name='tuff_device_describe_' visibility='default' elf-symbol-id='tuff_device_describe_'/>
    <var-decl name='tuff_diagonal_' type-id='type-id-214' mangled-name='tuff_diagonal_' visibility='default' elf-symbol-id='tuff_diagonal_'/>
    <var-decl name='tuff_diagonal_matrix_' type-id='type-id-214' mangled-name='tuff_diagonal_matrix_' visibility='default' elf-symbol-id='tuff_diagonal_matrix_'/>
    <var-decl name='tuff_diff_' type-id='type-id-218' mangled-name='tuff_diff_' visibility='default' elf-symbol-id='tuff_diff_'/>
    <var-decl name='tuff_div_' type-id='type-id-226' mangled-name='tuff_div_' visibility='default' elf-symbol-id='tuff_div_'/>
    <var-decl name='tuff_dot_' type-id='type-id-226' mangled-name='tuff_dot_' visibility='default' elf-symbol-id='tuff_dot_'/>
    <var-decl name='tuff_eigh_' type-id='type-id-360' mangled-name='tuff_eigh_' visibility='default' elf-symbol-id='tuff_eigh_'/>
    <var-decl name='tuff_eigvalsh_' type-id='type-id-260' mangled-name='tuff_eigvalsh_' visibility='default' elf-symbol-id='tuff_eigvalsh_'/>
    <var-decl name='tuff_einsum_' type-id='type-id-188' mangled-name='tuff_einsum_' visibility='default' elf-symbol-id='tuff_einsum_'/>
    <var-decl name='tuff_eq_' type-id='type-id-226' mangled-name='tuff_eq_' visibility='default' elf-symbol-id='tuff_eq_'/>
    <var-decl name='tuff_erf_' type-id='type-id-194' mangled-name='tuff_erf_' visibility='default' elf-symbol-id='tuff_erf_'/>
    <var-decl name='tuff_erfinv_' type-id='type-id-194' mangled-name='tuff_erfinv_' visibility='default' elf-symbol-id='tuff_erfinv_'/>
    <var-decl name='tuff_eval_' type-id='type-id-322' mangled-name='tuff_eval_' visibility='default' elf-symbol-id='tuff_eval_'/>
    <var-decl name='tuff_exp_' type-id='type-id-194' mangled-name='tuff_exp_' visibility='default' elf-symbol-id='tuff_exp_'/>
    <var-decl name='tuff_exp2_' type-id='type-id-194' mangled-name='tuff_exp2_' visibility='default' elf-symbol-id='tuff_exp2_'/>
    <var-decl name='tuff_expm1_' type-id='type-id-194' mangled-name='tuff_expm1_' visibility='default' elf-symbol-id='tuff_expm1_'/>
    <var-decl name='tuff_export_' type-id='type-id-292' mangled-name='tuff_export_' visibility='default' elf-symbol-id='tuff_export_'/>
    <var-decl name='tuff_eye_' type-id='type-id-280' mangled-name='tuff_eye_' visibility='default' elf-symbol-id='tuff_eye_'/>
    <var-decl name='tuff_finite_difference_' type-id='type-id-244' mangled-name='tuff_finite_difference_' visibility='default' elf-symbol-id='tuff_finite_difference_'/>
    <var-decl name='tuff_fixed_point_begin_' type-id='type-id-300' mangled-name='tuff_fixed_point_begin_' visibility='default' elf-symbol-id='tuff_fixed_point_begin_'/>
    <var-decl name='tuff_fixed_point_end_' type-id='type-id-374' mangled-name='tuff_fixed_point_end_' visibility='default' elf-symbol-id='tuff_fixed_point_end_'/>
    <var-decl name='tuff_flip_' type-id='type-id-214' mangled-name='tuff_flip_' visibility='default' elf-symbol-id='tuff_flip_'/>
    <var-decl name='tuff_floor_' type-id='type-id-194' mangled-name='tuff_floor_' visibility='default' elf-symbol-id='tuff_floor_'/>
    <var-decl name='tuff_floor_div_' type-id='type-id-226' mangled-name='tuff_floor_div_' visibility='default' elf-symbol-id='tuff_floor_div_'/>
    <var-decl name='tuff_floor_rem_' type-id='type-id-226' mangled-name='tuff_floor_rem_' visibility='default' elf-symbol-id='tuff_floor_rem_'/>
    <var-decl name='tuff_fma_' type-id='type-id-258' mangled-name='tuff_fma_' visibility='default' elf-symbol-id='tuff_fma_'/>
    <var-decl name='tuff_freeze_' type-id='type-id-312' mangled-name='tuff_freeze_' visibility='default' elf-symbol-id='tuff_freeze_'/>
    <var-decl name='tuff_frequency_encoding_' type-id='type-id-332' mangled-name='tuff_frequency_encoding_' visibility='default' elf-symbol-id='tuff_frequency_encoding_'/>
    <var-decl name='tuff_from_host_' type-id='type-id-284' mangled-name='tuff_from_host_' visibility='default' elf-symbol-id='tuff_from_host_'/>
    <var-decl name='tuff_frozen_call_' type-id='type-id-402' mangled-name='tuff_frozen_call_' visibility='default' elf-symbol-id='tuff_frozen_call_'/>
    <var-decl name='tuff_frozen_describe_' type-id='type-id-400' mangled-name='tuff_frozen_describe_' visibility='default' elf-symbol-id='tuff_frozen_describe_'/>
    <var-decl name='tuff_frozen_describe_input_' type-id='type-id-404' mangled-name='tuff_frozen_describe_input_' visibility='default' elf-symbol-id='tuff_frozen_describe_input_'/>
    <var-decl name='tuff_frozen_describe_output_' type-id='type-id-404' mangled-name='tuff_frozen_describe_output_' visibility='default' elf-symbol-id='tuff_frozen_describe_output_'/>
    <var-decl name='tuff_frozen_export_' type-id='type-id-294' mangled-name='tuff_frozen_export_' visibility='default' elf-symbol-id='tuff_frozen_export_'/>
    <var-decl name='tuff_frozen_import_' type-id='type-id-314' mangled-name='tuff_frozen_import_' visibility='default' elf-symbol-id='tuff_frozen_import_'/>
    <var-decl name='tuff_frozen_set_structure_' type-id='type-id-398' mangled-name='tuff_frozen_set_structure_' visibility='default' elf-symbol-id='tuff_frozen_set_structure_'/>
    <var-decl name='tuff_frozen_structure_' type-id='type-id-194' mangled-name='tuff_frozen_structure_' visibility='default' elf-symbol-id='tuff_frozen_structure_'/>
    <var-decl name='tuff_full_' type-id='type-id-274' mangled-name='tuff_full_' visibility='default' elf-symbol-id='tuff_full_'/>
    <var-decl name='tuff_full_like_' type-id='type-id-210' mangled-name='tuff_full_like_' visibility='default' elf-symbol-id='tuff_full_like_'/>
    <var-decl name='tuff_gather_' type-id='type-id-226' mangled-name='tuff_gather_' visibility='default' elf-symbol-id='tuff_gather_'/>
    <var-decl name='tuff_gather_masked_' type-id='type-id-258' mangled-name='tuff_gather_masked_' visibility='default' elf-symbol-id='tuff_gather_masked_'/>
    <var-decl name='tuff_ge_' type-id='type-id-226' mangled-name='tuff_ge_' visibility='default' elf-symbol-id='tuff_ge_'/>
    <var-decl name='tuff_grad_' type-id='type-id-374' mangled-name='tuff_grad_' visibility='default' elf-symbol-id='tuff_grad_'/>
    <var-decl name='tuff_graph_detach_' type-id='type-id-380' mangled-name='tuff_graph_detach_' visibility='default' elf-symbol-id='tuff_graph_detach_'/>
    <var-decl name='tuff_graph_dot_' type-id='type-id-190' mangled-name='tuff_graph_dot_' visibility='default' elf-symbol-id='tuff_graph_dot_'/>
    <var-decl name='tuff_graph_reset_' type-id='type-id-382' mangled-name='tuff_graph_reset_' visibility='default' elf-symbol-id='tuff_graph_reset_'/>
    <var-decl name='tuff_graph_text_' type-id='type-id-190' mangled-name='tuff_graph_text_' visibility='default' elf-symbol-id='tuff_graph_text_'/>
    <var-decl name='tuff_gt_' type-id='type-id-226' mangled-name='tuff_gt_' visibility='default' elf-symbol-id='tuff_gt_'/>
    <var-decl name='tuff_has_derivative_' type-id='type-id-330' mangled-name='tuff_has_derivative_' visibility='default' elf-symbol-id='tuff_has_derivative_'/>
    <var-decl name='tuff_hash_grid_encode_' type-id='type-id-334' mangled-name='tuff_hash_grid_encode_' visibility='default' elf-symbol-id='tuff_hash_grid_encode_'/>
    <var-decl name='tuff_hash_grid_rows_' type-id='type-id-336' mangled-name='tuff_hash_grid_rows_' visibility='default' elf-symbol-id='tuff_hash_grid_rows_'/>
    <var-decl name='tuff_hessian_' type-id='type-id-374' mangled-name='tuff_hessian_' visibility='default' elf-symbol-id='tuff_hessian_'/>
    <var-decl name='tuff_histogram_' type-id='type-id-258' mangled-name='tuff_histogram_' visibility='default' elf-symbol-id='tuff_histogram_'/>
    <var-decl name='tuff_host_call_' type-id='type-id-338' mangled-name='tuff_host_call_' visibility='default' elf-symbol-id='tuff_host_call_'/>
    <var-decl name='tuff_hypot_' type-id='type-id-226' mangled-name='tuff_hypot_' visibility='default' elf-symbol-id='tuff_hypot_'/>
    <var-decl name='tuff_import_' type-id='type-id-396' mangled-name='tuff_import_' visibility='default' elf-symbol-id='tuff_import_'/>
    <var-decl name='tuff_import_count_' type-id='type-id-459' mangled-name='tuff_import_count_' visibility='default' elf-symbol-id='tuff_import_count_'/>
    <var-decl name='tuff_interp_' type-id='type-id-258' mangled-name='tuff_interp_' visibility='default' elf-symbol-id='tuff_interp_'/>
    <var-decl name='tuff_inv_' type-id='type-id-194' mangled-name='tuff_inv_' visibility='default' elf-symbol-id='tuff_inv_'/>
    <var-decl name='tuff_isclose_' type-id='type-id-252' mangled-name='tuff_isclose_' visibility='default' elf-symbol-id='tuff_isclose_'/>
    <var-decl name='tuff_isfinite_' type-id='type-id-194' mangled-name='tuff_isfinite_' visibility='default' elf-symbol-id='tuff_isfinite_'/>
    <var-decl name='tuff_isin_' type-id='type-id-226' mangled-name='tuff_isin_' visibility='default' elf-symbol-id='tuff_isin_'/>
    <var-decl name='tuff_isinf_' type-id='type-id-194' mangled-name='tuff_isinf_' visibility='default' elf-symbol-id='tuff_isinf_'/>
    <var-decl name='tuff_isnan_' type-id='type-id-194' mangled-name='tuff_isnan_' visibility='default' elf-symbol-id='tuff_isnan_'/>
    <var-decl name='tuff_iterate_begin_' type-id='type-id-302' mangled-name='tuff_iterate_begin_' visibility='default' elf-symbol-id='tuff_iterate_begin_'/>
    <var-decl name='tuff_iterate_end_' type-id='type-id-378' mangled-name='tuff_iterate_end_' visibility='default' elf-symbol-id='tuff_iterate_end_'/>
    <var-decl name='tuff_jacobian_' type-id='type-id-328' mangled-name='tuff_jacobian_' visibility='default' elf-symbol-id='tuff_jacobian_'/>
    <var-decl name='tuff_jvp_' type-id='type-id-326' mangled-name='tuff_jvp_' visibility='default' elf-symbol-id='tuff_jvp_'/>
    <var-decl name='tuff_kron_' type-id='type-id-226' mangled-name='tuff_kron_' visibility='default' elf-symbol-id='tuff_kron_'/>
    <var-decl name='tuff_label_' type-id='type-id-194' mangled-name='tuff_label_' visibility='default' elf-symbol-id='tuff_label_'/>
    <var-decl name='tuff_last_error_' type-id='type-id-133' mangled-name='tuff_last_error_' visibility='default' elf-symbol-id='tuff_last_error_'/>
    <var-decl name='tuff_last_status_' type-id='type-id-318' mangled-name='tuff_last_status_' visibility='default' elf-symbol-id='tuff_last_status_'/>
    <var-decl name='tuff_le_' type-id='type-id-226' mangled-name='tuff_le_' visibility='default' elf-symbol-id='tuff_le_'/>
    <var-decl name='tuff_leading_zeros_' type-id='type-id-194' mangled-name='tuff_leading_zeros_' visibility='default' elf-symbol-id='tuff_leading_zeros_'/>
    <var-decl name='tuff_lerp_' type-id='type-id-258' mangled-name='tuff_lerp_' visibility='default' elf-symbol-id='tuff_lerp_'/>
    <var-decl name='tuff_lgamma_' type-id='type-id-194' mangled-name='tuff_lgamma_' visibility='default' elf-symbol-id='tuff_lgamma_'/>
    <var-decl name='tuff_linspace_' type-id='type-id-272' mangled-name='tuff_linspace_' visibility='default' elf-symbol-id='tuff_linspace_'/>
    <var-decl name='tuff_log_' type-id='type-id-194' mangled-name='tuff_log_' visibility='default' elf-symbol-id='tuff_log_'/>
    <var-decl name='tuff_log10_' type-id='type-id-194' mangled-name='tuff_log10_' visibility='default' elf-symbol-id='tuff_log10_'/>
    <var-decl name='tuff_log1p_' type-id='type-id-194' mangled-name='tuff_log1p_' visibility='default' elf-symbol-id='tuff_log1p_'/>
    <var-decl name='tuff_log2_' type-id='type-id-194' mangled-name='tuff_log2_' visibility='default' elf-symbol-id='tuff_log2_'/>
    <var-decl name='tuff_log_softmax_' type-id='type-id-198' mangled-name='tuff_log_softmax_' visibility='default' elf-symbol-id='tuff_log_softmax_'/>
    <var-decl name='tuff_logaddexp_' type-id='type-id-226' mangled-name='tuff_logaddexp_' visibility='default' elf-symbol-id='tuff_logaddexp_'/>
    <var-decl name='tuff_loop_begin_' type-id='type-id-302' mangled-name='tuff_loop_begin_' visibility='default' elf-symbol-id='tuff_loop_begin_'/>
    <var-decl name='tuff_loop_end_' type-id='type-id-378' mangled-name='tuff_loop_end_' visibility='default' elf-symbol-id='tuff_loop_end_'/>
    <var-decl name='tuff_lstsq_' type-id='type-id-234' mangled-name='tuff_lstsq_' visibility='default' elf-symbol-id='tuff_lstsq_'/>
    <var-decl name='tuff_lt_' type-id='type-id-226' mangled-name='tuff_lt_' visibility='default' elf-symbol-id='tuff_lt_'/>
    <var-decl name='tuff_matmul_' type-id='type-id-226' mangled-name='tuff_matmul_' visibility='default' elf-symbol-id='tuff_matmul_'/>
    <var-decl name='tuff_matrix_norm_' type-id='type-id-260' mangled-name='tuff_matrix_norm_' visibility='default' elf-symbol-id='tuff_matrix_norm_'/>
    <var-decl name='tuff_matrix_power_' type-id='type-id-214' mangled-name='tuff_matrix_power_' visibility='default' elf-symbol-id='tuff_matrix_power_'/>
    <var-decl name='tuff_matrix_rank_' type-id='type-id-202' mangled-name='tuff_matrix_rank_' visibility='default' elf-symbol-id='tuff_matrix_rank_'/>
    <var-decl name='tuff_max_' type-id='type-id-194' mangled-name='tuff_max_' visibility='default' elf-symbol-id='tuff_max_'/>
    <var-decl name='tuff_maximum_' type-id='type-id-226' mangled-name='tuff_maximum_' visibility='default' elf-symbol-id='tuff_maximum_'/>
    <var-decl name='tuff_mesh_create_' type-id='type-id-226' mangled-name='tuff_mesh_create_' visibility='default' elf-symbol-id='tuff_mesh_create_'/>
    <var-decl name='tuff_mesh_edge_gradients_' type-id='type-id-290' mangled-name='tuff_mesh_edge_gradients_' visibility='default' elf-symbol-id='tuff_mesh_edge_gradients_'/>
    <var-decl name='tuff_mesh_faces_' type-id='type-id-194' mangled-name='tuff_mesh_faces_' visibility='default' elf-symbol-id='tuff_mesh_faces_'/>
    <var-decl name='tuff_mesh_interpolate_' type-id='type-id-416' mangled-name='tuff_mesh_interpolate_' visibility='default' elf-symbol-id='tuff_mesh_interpolate_'/>
    <var-decl name='tuff_mesh_interpolate_indexed_' type-id='type-id-418' mangled-name='tuff_mesh_interpolate_indexed_' visibility='default' elf-symbol-id='tuff_mesh_interpolate_indexed_'/>
    <var-decl name='tuff_mesh_intersect_' type-id='type-id-408' mangled-name='tuff_mesh_intersect_' visibility='default' elf-symbol-id='tuff_mesh_intersect_'/>
    <var-decl name='tuff_mesh_laplacian_' type-id='type-id-226' mangled-name='tuff_mesh_laplacian_' visibility='default' elf-symbol-id='tuff_mesh_laplacian_'/>
    <var-decl name='tuff_mesh_normal_' type-id='type-id-414' mangled-name='tuff_mesh_normal_' visibility='default' elf-symbol-id='tuff_mesh_normal_'/>
    <var-decl name='tuff_mesh_occluded_' type-id='type-id-288' mangled-name='tuff_mesh_occluded_' visibility='default' elf-symbol-id='tuff_mesh_occluded_'/>
    <var-decl name='tuff_mesh_sample_silhouette_' type-id='type-id-410' mangled-name='tuff_mesh_sample_silhouette_' visibility='default' elf-symbol-id='tuff_mesh_sample_silhouette_'/>
    <var-decl name='tuff_mesh_set_vertices_' type-id='type-id-412' mangled-name='tuff_mesh_set_vertices_' visibility='default' elf-symbol-id='tuff_mesh_set_vertices_'/>
    <var-decl name='tuff_mesh_smooth_' type-id='type-id-258' mangled-name='tuff_mesh_smooth_' visibility='default' elf-symbol-id='tuff_mesh_smooth_'/>
    <var-decl name='tuff_mesh_vertex_normals_' type-id='type-id-194' mangled-name='tuff_mesh_vertex_normals_' visibility='default' elf-symbol-id='tuff_mesh_vertex_normals_'/>
    <var-decl name='tuff_mesh_vertices_' type-id='type-id-194' mangled-name='tuff_mesh_vertices_' visibility='default' elf-symbol-id='tuff_mesh_vertices_'/>
    <var-decl name='tuff_min_' type-id='type-id-194' mangled-name='tuff_min_' visibility='default' elf-symbol-id='tuff_min_'/>
    <var-decl name='tuff_minimize_' type-id='type-id-406' mangled-name='tuff_minimize_' visibility='default' elf-symbol-id='tuff_minimize_'/>
    <var-decl name='tuff_minimum_' type-id='type-id-226' mangled-name='tuff_minimum_' visibility='default' elf-symbol-id='tuff_minimum_'/>
    <var-decl name='tuff_mul_' type-id='type-id-226' mangled-name='tuff_mul_' visibility='default' elf-symbol-id='tuff_mul_'/>
    <var-decl name='tuff_mul_high_' type-id='type-id-226' mangled-name='tuff_mul_high_' visibility='default' elf-symbol-id='tuff_mul_high_'/>
    <var-decl name='tuff_nan_reduce_' type-id='type-id-262' mangled-name='tuff_nan_reduce_' visibility='default' elf-symbol-id='tuff_nan_reduce_'/>
    <var-decl name='tuff_nan_to_num_' type-id='type-id-250' mangled-name='tuff_nan_to_num_' visibility='default' elf-symbol-id='tuff_nan_to_num_'/>
    <var-decl name='tuff_ne_' type-id='type-id-226' mangled-name='tuff_ne_' visibility='default' elf-symbol-id='tuff_ne_'/>
    <var-decl name='tuff_neg_' type-id='type-id-194' mangled-name='tuff_neg_' visibility='default' elf-symbol-id='tuff_neg_'/>
    <var-decl name='tuff_nextafter_' type-id='type-id-226' mangled-name='tuff_nextafter_' visibility='default' elf-symbol-id='tuff_nextafter_'/>
    <var-decl name='tuff_not_' type-id='type-id-194' mangled-name='tuff_not_' visibility='default' elf-symbol-id='tuff_not_'/>
    <var-decl name='tuff_note_conversion_' type-id='type-id-344' mangled-name='tuff_note_conversion_' visibility='default' elf-symbol-id='tuff_note_conversion_'/>
    <var-decl name='tuff_optimizer_add_' type-id='type-id-428' mangled-name='tuff_optimizer_add_' visibility='default' elf-symbol-id='tuff_optimizer_add_'/>
    <var-decl name='tuff_optimizer_create_' type-id='type-id-260' mangled-name='tuff_optimizer_create_' visibility='default' elf-symbol-id='tuff_optimizer_create_'/>
    <var-decl name='tuff_optimizer_descend_' type-id='type-id-426' mangled-name='tuff_optimizer_descend_' visibility='default' elf-symbol-id='tuff_optimizer_descend_'/>
    <var-decl name='tuff_optimizer_describe_' type-id='type-id-424' mangled-name='tuff_optimizer_describe_' visibility='default' elf-symbol-id='tuff_optimizer_describe_'/>
    <var-decl name='tuff_optimizer_export_' type-id='type-id-194' mangled-name='tuff_optimizer_export_' visibility='default' elf-symbol-id='tuff_optimizer_export_'/>
    <var-decl name='tuff_optimizer_get_' type-id='type-id-434' mangled-name='tuff_optimizer_get_' visibility='default' elf-symbol-id='tuff_optimizer_get_'/>
    <var-decl name='tuff_optimizer_import_' type-id='type-id-314' mangled-name='tuff_optimizer_import_' visibility='default' elf-symbol-id='tuff_optimizer_import_'/>
    <var-decl name='tuff_optimizer_moment_' type-id='type-id-258' mangled-name='tuff_optimizer_moment_' visibility='default' elf-symbol-id='tuff_optimizer_moment_'/>
    <var-decl name='tuff_optimizer_parameter_' type-id='type-id-226' mangled-name='tuff_optimizer_parameter_' visibility='default' elf-symbol-id='tuff_optimizer_parameter_'/>
    <var-decl name='tuff_optimizer_set_' type-id='type-id-432' mangled-name='tuff_optimizer_set_' visibility='default' elf-symbol-id='tuff_optimizer_set_'/>
    <var-decl name='tuff_optimizer_set_moment_' type-id='type-id-436' mangled-name='tuff_optimizer_set_moment_' visibility='default' elf-symbol-id='tuff_optimizer_set_moment_'/>
    <var-decl name='tuff_optimizer_set_parameter_' type-id='type-id-430' mangled-name='tuff_optimizer_set_parameter_' visibility='default' elf-symbol-id='tuff_optimizer_set_parameter_'/>
    <var-decl name='tuff_optimizer_step_' type-id='type-id-420' mangled-name='tuff_optimizer_step_' visibility='default' elf-symbol-id='tuff_optimizer_step_'/>
    <var-decl name='tuff_optimizer_take_rows_' type-id='type-id-422' mangled-name='tuff_optimizer_take_rows_' visibility='default' elf-symbol-id='tuff_optimizer_take_rows_'/>
    <var-decl name='tuff_or_' type-id='type-id-226' mangled-name='tuff_or_' visibility='default' elf-symbol-id='tuff_or_'/>
    <var-decl name='tuff_outer_' type-id='type-id-226' mangled-name='tuff_outer_' visibility='default' elf-symbol-id='tuff_outer_'/>
    <var-decl name='tuff_pad_' type-id='type-id-206' mangled-name='tuff_pad_' visibility='default' elf-symbol-id='tuff_pad_'/>
    <var-decl name='tuff_pad_with_' type-id='type-id-240' mangled-name='tuff_pad_with_' visibility='default' elf-symbol-id='tuff_pad_with_'/>
    <var-decl name='tuff_pin_' type-id='type-id-380' mangled-name='tuff_pin_' visibility='default' elf-symbol-id='tuff_pin_'/>
    <var-decl name='tuff_pinv_' type-id='type-id-202' mangled-name='tuff_pinv_' visibility='default' elf-symbol-id='tuff_pinv_'/>
    <var-decl name='tuff_plan_text_' type-id='type-id-190' mangled-name='tuff_plan_text_' visibility='default' elf-symbol-id='tuff_plan_text_'/>
    <var-decl name='tuff_polyval_' type-id='type-id-226' mangled-name='tuff_polyval_' visibility='default' elf-symbol-id='tuff_polyval_'/>
    <var-decl name='tuff_popcount_' type-id='type-id-194' mangled-name='tuff_popcount_' visibility='default' elf-symbol-id='tuff_popcount_'/>
    <var-decl name='tuff_pow_' type-id='type-id-226' mangled-name='tuff_pow_' visibility='default' elf-symbol-id='tuff_pow_'/>
    <var-decl name='tuff_powi_' type-id='type-id-214' mangled-name='tuff_powi_' visibility='default' elf-symbol-id='tuff_powi_'/>
    <var-decl name='tuff_prefix_sum_' type-id='type-id-220' mangled-name='tuff_prefix_sum_' visibility='default' elf-symbol-id='tuff_prefix_sum_'/>
    <var-decl name='tuff_print_' type-id='type-id-196' mangled-name='tuff_print_' visibility='default' elf-symbol-id='tuff_print_'/>
    <var-decl name='tuff_put_' type-id='type-id-248' mangled-name='tuff_put_' visibility='default' elf-symbol-id='tuff_put_'/>
    <var-decl name='tuff_put_add_' type-id='type-id-248' mangled-name='tuff_put_add_' visibility='default' elf-symbol-id='tuff_put_add_'/>
    <var-decl name='tuff_put_slice_' type-id='type-id-238' mangled-name='tuff_put_slice_' visibility='default' elf-symbol-id='tuff_put_slice_'/>
    <var-decl name='tuff_qr_' type-id='type-id-360' mangled-name='tuff_qr_' visibility='default' elf-symbol-id='tuff_qr_'/>
    <var-decl name='tuff_quantile_' type-id='type-id-232' mangled-name='tuff_quantile_' visibility='default' elf-symbol-id='tuff_quantile_'/>
    <var-decl name='tuff_random_bits_' type-id='type-id-358' mangled-name='tuff_random_bits_' visibility='default' elf-symbol-id='tuff_random_bits_'/>
    <var-decl name='tuff_random_normal_' type-id='type-id-358' mangled-name='tuff_random_normal_' visibility='default' elf-symbol-id='tuff_random_normal_'/>
    <var-decl name='tuff_random_uniform_' type-id='type-id-358' mangled-name='tuff_random_uniform_' visibility='default' elf-symbol-id='tuff_random_uniform_'/>
    <var-decl name='tuff_range_' type-id='type-id-270' mangled-name='tuff_range_' visibility='default' elf-symbol-id='tuff_range_'/>
    <var-decl name='tuff_read_' type-id='type-id-366' mangled-name='tuff_read_' visibility='default' elf-symbol-id='tuff_read_'/>
    <var-decl name='tuff_reduce_' type-id='type-id-262' mangled-name='tuff_reduce_' visibility='default' elf-symbol-id='tuff_reduce_'/>
    <var-decl name='tuff_release_' type-id='type-id-380' mangled-name='tuff_release_' visibility='default' elf-symbol-id='tuff_release_'/>
    <var-decl name='tuff_rem_' type-id='type-id-226' mangled-name='tuff_rem_' visibility='default' elf-symbol-id='tuff_rem_'/>
    <var-decl name='tuff_repeat_' type-id='type-id-222' mangled-name='tuff_repeat_' visibility='default' elf-symbol-id='tuff_repeat_'/>
    <var-decl name='tuff_repeat_each_' type-id='type-id-246' mangled-name='tuff_repeat_each_' visibility='default' elf-symbol-id='tuff_repeat_each_'/>
    <var-decl name='tuff_reshape_' type-id='type-id-208' mangled-name='tuff_reshape_' visibility='default' elf-symbol-id='tuff_reshape_'/>
    <var-decl name='tuff_retain_' type-id='type-id-194' mangled-name='tuff_retain_' visibility='default' elf-symbol-id='tuff_retain_'/>
    <var-decl name='tuff_rint_' type-id='type-id-194' mangled-name='tuff_rint_' visibility='default' elf-symbol-id='tuff_rint_'/>
    <var-decl name='tuff_roll_' type-id='type-id-216' mangled-name='tuff_roll_' visibility='default' elf-symbol-id='tuff_roll_'/>
    <var-decl name='tuff_root_begin_' type-id='type-id-300' mangled-name='tuff_root_begin_' visibility='default' elf-symbol-id='tuff_root_begin_'/>
    <var-decl name='tuff_root_end_' type-id='type-id-376' mangled-name='tuff_root_end_' visibility='default' elf-symbol-id='tuff_root_end_'/>
    <var-decl name='tuff_round_' type-id='type-id-194' mangled-name='tuff_round_' visibility='default' elf-symbol-id='tuff_round_'/>
    <var-decl name='tuff_round_to_' type-id='type-id-214' mangled-name='tuff_round_to_' visibility='default' elf-symbol-id='tuff_round_to_'/>
    <var-decl name='tuff_rsqrt_' type-id='type-id-194' mangled-name='tuff_rsqrt_' visibility='default' elf-symbol-id='tuff_rsqrt_'/>
    <var-decl name='tuff_running_' type-id='type-id-264' mangled-name='tuff_running_' visibility='default' elf-symbol-id='tuff_running_'/>
    <var-decl name='tuff_scalar_' type-id='type-id-268' mangled-name='tuff_scalar_' visibility='default' elf-symbol-id='tuff_scalar_'/>
    <var-decl name='tuff_scalar_from_host_' type-id='type-id-282' mangled-name='tuff_scalar_from_host_' visibility='default' elf-symbol-id='tuff_scalar_from_host_'/>
    <var-decl name='tuff_scalar_like_' type-id='type-id-210' mangled-name='tuff_scalar_like_' visibility='default' elf-symbol-id='tuff_scalar_like_'/>
    <var-decl name='tuff_scan_begin_' type-id='type-id-304' mangled-name='tuff_scan_begin_' visibility='default' elf-symbol-id='tuff_scan_begin_'/>
    <var-decl name='tuff_scan_end_' type-id='type-id-372' mangled-name='tuff_scan_end_' visibility='default' elf-symbol-id='tuff_scan_end_'/>
    <var-decl name='tuff_scatter_' type-id='type-id-258' mangled-name='tuff_scatter_' visibility='default' elf-symbol-id='tuff_scatter_'/>
    <var-decl name='tuff_scatter_add_' type-id='type-id-258' mangled-name='tuff_scatter_add_' visibility='default' elf-symbol-id='tuff_scatter_add_'/>
    <var-decl name='tuff_scatter_add_masked_' type-id='type-id-250' mangled-name='tuff_scatter_add_masked_' visibility='default' elf-symbol-id='tuff_scatter_add_masked_'/>
    <var-decl name='tuff_scatter_masked_' type-id='type-id-250' mangled-name='tuff_scatter_masked_' visibility='default' elf-symbol-id='tuff_scatter_masked_'/>
    <var-decl name='tuff_scatter_max_' type-id='type-id-258' mangled-name='tuff_scatter_max_' visibility='default' elf-symbol-id='tuff_scatter_max_'/>
    <var-decl name='tuff_scatter_max_masked_' type-id='type-id-250' mangled-name='tuff_scatter_max_masked_' visibility='default' elf-symbol-id='tuff_scatter_max_masked_'/>
    <var-decl name='tuff_scatter_min_' type-id='type-id-258' mangled-name='tuff_scatter_min_' visibility='default' elf-symbol-id='tuff_scatter_min_'/>
    <var-decl name='tuff_scatter_min_masked_' type-id='type-id-250' mangled-name='tuff_scatter_min_masked_' visibility='default' elf-symbol-id='tuff_scatter_min_masked_'/>
    <var-decl name='tuff_scatter_mul_' type-id='type-id-258' mangled-name='tuff_scatter_mul_' visibility='default' elf-symbol-id='tuff_scatter_mul_'/>
    <var-decl name='tuff_scope_begin_' type-id='type-id-316' mangled-name='tuff_scope_begin_' visibility='default' elf-symbol-id='tuff_scope_begin_'/>
    <var-decl name='tuff_scope_end_' type-id='type-id-438' mangled-name='tuff_scope_end_' visibility='default' elf-symbol-id='tuff_scope_end_'/>
    <var-decl name='tuff_searchsorted_' type-id='type-id-254' mangled-name='tuff_searchsorted_' visibility='default' elf-symbol-id='tuff_searchsorted_'/>
    <var-decl name='tuff_select_' type-id='type-id-258' mangled-name='tuff_select_' visibility='default' elf-symbol-id='tuff_select_'/>
    <var-decl name='tuff_separable_filter_' type-id='type-id-204' mangled-name='tuff_separable_filter_' visibility='default' elf-symbol-id='tuff_separable_filter_'/>
    <var-decl name='tuff_set_label_' type-id='type-id-398' mangled-name='tuff_set_label_' visibility='default' elf-symbol-id='tuff_set_label_'/>
    <var-decl name='tuff_shared_' type-id='type-id-194' mangled-name='tuff_shared_' visibility='default' elf-symbol-id='tuff_shared_'/>
    <var-decl name='tuff_shl_' type-id='type-id-226' mangled-name='tuff_shl_' visibility='default' elf-symbol-id='tuff_shl_'/>
    <var-decl name='tuff_shr_' type-id='type-id-226' mangled-name='tuff_shr_' visibility='default' elf-symbol-id='tuff_shr_'/>
    <var-decl name='tuff_sigmoid_' type-id='type-id-194' mangled-name='tuff_sigmoid_' visibility='default' elf-symbol-id='tuff_sigmoid_'/>
    <var-decl name='tuff_sign_' type-id='type-id-194' mangled-name='tuff_sign_' visibility='default' elf-symbol-id='tuff_sign_'/>
    <var-decl name='tuff_signbit_' type-id='type-id-194' mangled-name='tuff_signbit_' visibility='default' elf-symbol-id='tuff_signbit_'/>
    <var-decl name='tuff_sin_' type-id='type-id-194' mangled-name='tuff_sin_' visibility='default' elf-symbol-id='tuff_sin_'/>
    <var-decl name='tuff_sinc_' type-id='type-id-194' mangled-name='tuff_sinc_' visibility='default' elf-symbol-id='tuff_sinc_'/>
    <var-decl name='tuff_sinh_' type-id='type-id-194' mangled-name='tuff_sinh_' visibility='default' elf-symbol-id='tuff_sinh_'/>
    <var-decl name='tuff_slice_' type-id='type-id-224' mangled-name='tuff_slice_' visibility='default' elf-symbol-id='tuff_slice_'/>
    <var-decl name='tuff_slogdet_' type-id='type-id-348' mangled-name='tuff_slogdet_' visibility='default' elf-symbol-id='tuff_slogdet_'/>
    <var-decl name='tuff_smoothstep_' type-id='type-id-258' mangled-name='tuff_smoothstep_' visibility='default' elf-symbol-id='tuff_smoothstep_'/>
    <var-decl name='tuff_softmax_' type-id='type-id-198' mangled-name='tuff_softmax_' visibility='default' elf-symbol-id='tuff_softmax_'/>
    <var-decl name='tuff_softplus_' type-id='type-id-194' mangled-name='tuff_softplus_' visibility='default' elf-symbol-id='tuff_softplus_'/>
    <var-decl name='tuff_solve_' type-id='type-id-226' mangled-name='tuff_solve_' visibility='default' elf-symbol-id='tuff_solve_'/>
    <var-decl name='tuff_solve_entries_' type-id='type-id-328' mangled-name='tuff_solve_entries_' visibility='default' elf-symbol-id='tuff_solve_entries_'/>
    <var-decl name='tuff_solve_triangular_' type-id='type-id-256' mangled-name='tuff_solve_triangular_' visibility='default' elf-symbol-id='tuff_solve_triangular_'/>
    <var-decl name='tuff_sort_' type-id='type-id-218' mangled-name='tuff_sort_' visibility='default' elf-symbol-id='tuff_sort_'/>
    <var-decl name='tuff_spherical_harmonics_' type-id='type-id-332' mangled-name='tuff_spherical_harmonics_' visibility='default' elf-symbol-id='tuff_spherical_harmonics_'/>
    <var-decl name='tuff_sqrt_' type-id='type-id-194' mangled-name='tuff_sqrt_' visibility='default' elf-symbol-id='tuff_sqrt_'/>
    <var-decl name='tuff_stack_' type-id='type-id-192' mangled-name='tuff_stack_' visibility='default' elf-symbol-id='tuff_stack_'/>
    <var-decl name='tuff_sub_' type-id='type-id-226' mangled-name='tuff_sub_' visibility='default' elf-symbol-id='tuff_sub_'/>
    <var-decl name='tuff_sum_' type-id='type-id-194' mangled-name='tuff_sum_' visibility='default' elf-symbol-id='tuff_sum_'/>
    <var-decl name='tuff_svd_' type-id='type-id-360' mangled-name='tuff_svd_' visibility='default' elf-symbol-id='tuff_svd_'/>
    <var-decl name='tuff_svdvals_' type-id='type-id-194' mangled-name='tuff_svdvals_' visibility='default' elf-symbol-id='tuff_svdvals_'/>
    <var-decl name='tuff_switch_begin_' type-id='type-id-194' mangled-name='tuff_switch_begin_' visibility='default' elf-symbol-id='tuff_switch_begin_'/>
    <var-decl name='tuff_switch_end_' type-id='type-id-374' mangled-name='tuff_switch_end_' visibility='default' elf-symbol-id='tuff_switch_end_'/>
    <var-decl name='tuff_switch_next_' type-id='type-id-382' mangled-name='tuff_switch_next_' visibility='default' elf-symbol-id='tuff_switch_next_'/>
    <var-decl name='tuff_take_' type-id='type-id-242' mangled-name='tuff_take_' visibility='default' elf-symbol-id='tuff_take_'/>
    <var-decl name='tuff_take_along_' type-id='type-id-242' mangled-name='tuff_take_along_' visibility='default' elf-symbol-id='tuff_take_along_'/>
    <var-decl name='tuff_tan_' type-id='type-id-194' mangled-name='tuff_tan_' visibility='default' elf-symbol-id='tuff_tan_'/>
    <var-decl name='tuff_tanh_' type-id='type-id-194' mangled-name='tuff_tanh_' visibility='default' elf-symbol-id='tuff_tanh_'/>
    <var-decl name='tuff_tensordot_' type-id='type-id-228' mangled-name='tuff_tensordot_' visibility='default' elf-symbol-id='tuff_tensordot_'/>
    <var-decl name='tuff_texture_create_' type-id='type-id-461' mangled-name='tuff_texture_create_' visibility='default' elf-symbol-id='tuff_texture_create_'/>
    <var-decl name='tuff_texture_sample_' type-id='type-id-376' mangled-name='tuff_texture_sample_' visibility='default' elf-symbol-id='tuff_texture_sample_'/>
    <var-decl name='tuff_texture_sample_level_' type-id='type-id-440' mangled-name='tuff_texture_sample_level_' visibility='default' elf-symbol-id='tuff_texture_sample_level_'/>
    <var-decl name='tuff_texture_sample_points_' type-id='type-id-226' mangled-name='tuff_texture_sample_points_' visibility='default' elf-symbol-id='tuff_texture_sample_points_'/>
    <var-decl name='tuff_texture_sample_points_level_' type-id='type-id-258' mangled-name='tuff_texture_sample_points_level_' visibility='default' elf-symbol-id='tuff_texture_sample_points_level_'/>
    <var-decl name='tuff_texture_set_texels_' type-id='type-id-412' mangled-name='tuff_texture_set_texels_' visibility='default' elf-symbol-id='tuff_texture_set_texels_'/>
    <var-decl name='tuff_texture_texels_' type-id='type-id-194' mangled-name='tuff_texture_texels_' visibility='default' elf-symbol-id='tuff_texture_texels_'/>
    <var-decl name='tuff_tile_' type-id='type-id-208' mangled-name='tuff_tile_' visibility='default' elf-symbol-id='tuff_tile_'/>
    <var-decl name='tuff_trace_' type-id='type-id-214' mangled-name='tuff_trace_' visibility='default' elf-symbol-id='tuff_trace_'/>
    <var-decl name='tuff_transpose_' type-id='type-id-198' mangled-name='tuff_transpose_' visibility='default' elf-symbol-id='tuff_transpose_'/>
    <var-decl name='tuff_trapezoid_' type-id='type-id-242' mangled-name='tuff_trapezoid_' visibility='default' elf-symbol-id='tuff_trapezoid_'/>
    <var-decl name='tuff_tril_' type-id='type-id-214' mangled-name='tuff_tril_' visibility='default' elf-symbol-id='tuff_tril_'/>
    <var-decl name='tuff_triu_' type-id='type-id-214' mangled-name='tuff_triu_' visibility='default' elf-symbol-id='tuff_triu_'/>
    <var-decl name='tuff_trunc_' type-id='type-id-194' mangled-name='tuff_trunc_' visibility='default' elf-symbol-id='tuff_trunc_'/>
    <var-decl name='tuff_unique_' type-id='type-id-362' mangled-name='tuff_unique_' visibility='default' elf-symbol-id='tuff_unique_'/>
    <var-decl name='tuff_unpin_' type-id='type-id-380' mangled-name='tuff_unpin_' visibility='default' elf-symbol-id='tuff_unpin_'/>
    <var-decl name='tuff_unstack_' type-id='type-id-356' mangled-name='tuff_unstack_' visibility='default' elf-symbol-id='tuff_unstack_'/>
    <var-decl name='tuff_unwrap_' type-id='type-id-380' mangled-name='tuff_unwrap_' visibility='default' elf-symbol-id='tuff_unwrap_'/>
    <var-decl name='tuff_variable_' type-id='type-id-194' mangled-name='tuff_variable_' visibility='default' elf-symbol-id='tuff_variable_'/>
    <var-decl name='tuff_variance_' type-id='type-id-200' mangled-name='tuff_variance_' visibility='default' elf-symbol-id='tuff_variance_'/>
    <var-decl name='tuff_vector_norm_' type-id='type-id-212' mangled-name='tuff_vector_norm_' visibility='default' elf-symbol-id='tuff_vector_norm_'/>
    <var-decl name='tuff_verify_' type-id='type-id-380' mangled-name='tuff_verify_' visibility='default' elf-symbol-id='tuff_verify_'/>
    <var-decl name='tuff_version_' type-id='type-id-465' mangled-name='tuff_version_' visibility='default' elf-symbol-id='tuff_version_'/>
    <var-decl name='tuff_view_host_' type-id='type-id-352' mangled-name='tuff_view_host_' visibility='default' elf-symbol-id='tuff_view_host_'/>
    <var-decl name='tuff_vjp_' type-id='type-id-326' mangled-name='tuff_vjp_' visibility='default' elf-symbol-id='tuff_vjp_'/>
    <var-decl name='tuff_vmap_begin_' type-id='type-id-296' mangled-name='tuff_vmap_begin_' visibility='default' elf-symbol-id='tuff_vmap_begin_'/>
    <var-decl name='tuff_vmap_end_' type-id='type-id-368' mangled-name='tuff_vmap_end_' visibility='default' elf-symbol-id='tuff_vmap_end_'/>
    <var-decl name='tuff_vulkan_add_features_' type-id='type-id-342' mangled-name='tuff_vulkan_add_features_' visibility='default' elf-symbol-id='tuff_vulkan_add_features_'/>
    <var-decl name='tuff_vulkan_buffer_describe_' type-id='type-id-442' mangled-name='tuff_vulkan_buffer_describe_' visibility='default' elf-symbol-id='tuff_vulkan_buffer_describe_'/>
    <var-decl name='tuff_vulkan_context_create_' type-id='type-id-310' mangled-name='tuff_vulkan_context_create_' visibility='default' elf-symbol-id='tuff_vulkan_context_create_'/>
    <var-decl name='tuff_vulkan_context_describe_' type-id='type-id-390' mangled-name='tuff_vulkan_context_describe_' visibility='default' elf-symbol-id='tuff_vulkan_context_describe_'/>
    <var-decl name='tuff_vulkan_eval_into_' type-id='type-id-354' mangled-name='tuff_vulkan_eval_into_' visibility='default' elf-symbol-id='tuff_vulkan_eval_into_'/>
    <var-decl name='tuff_vulkan_eval_into_image_' type-id='type-id-346' mangled-name='tuff_vulkan_eval_into_image_' visibility='default' elf-symbol-id='tuff_vulkan_eval_into_image_'/>
    <var-decl name='tuff_vulkan_export_' type-id='type-id-194' mangled-name='tuff_vulkan_export_' visibility='default' elf-symbol-id='tuff_vulkan_export_'/>
    <var-decl name='tuff_vulkan_feature_count_' type-id='type-id-452' mangled-name='tuff_vulkan_feature_count_' visibility='default' elf-symbol-id='tuff_vulkan_feature_count_'/>
    <var-decl name='tuff_vulkan_feature_describe_' type-id='type-id-450' mangled-name='tuff_vulkan_feature_describe_' visibility='default' elf-symbol-id='tuff_vulkan_feature_describe_'/>
    <var-decl name='tuff_vulkan_prepare_' type-id='type-id-463' mangled-name='tuff_vulkan_prepare_' visibility='default' elf-symbol-id='tuff_vulkan_prepare_'/>
    <var-decl name='tuff_vulkan_prepared_check_' type-id='type-id-380' mangled-name='tuff_vulkan_prepared_check_' visibility='default' elf-symbol-id='tuff_vulkan_prepared_check_'/>
    <var-decl name='tuff_vulkan_prepared_describe_' type-id='type-id-444' mangled-name='tuff_vulkan_prepared_describe_' visibility='default' elf-symbol-id='tuff_vulkan_prepared_describe_'/>
    <var-decl name='tuff_vulkan_prepared_describe_output_' type-id='type-id-404' mangled-name='tuff_vulkan_prepared_describe_output_' visibility='default' elf-symbol-id='tuff_vulkan_prepared_describe_output_'/>
    <var-decl name='tuff_vulkan_read_image_' type-id='type-id-266' mangled-name='tuff_vulkan_read_image_' visibility='default' elf-symbol-id='tuff_vulkan_read_image_'/>
    <var-decl name='tuff_vulkan_record_' type-id='type-id-446' mangled-name='tuff_vulkan_record_' visibility='default' elf-symbol-id='tuff_vulkan_record_'/>
    <var-decl name='tuff_vulkan_signal_' type-id='type-id-392' mangled-name='tuff_vulkan_signal_' visibility='default' elf-symbol-id='tuff_vulkan_signal_'/>
    <var-decl name='tuff_vulkan_wait_' type-id='type-id-392' mangled-name='tuff_vulkan_wait_' visibility='default' elf-symbol-id='tuff_vulkan_wait_'/>
    <var-decl name='tuff_vulkan_wrap_' type-id='type-id-276' mangled-name='tuff_vulkan_wrap_' visibility='default' elf-symbol-id='tuff_vulkan_wrap_'/>
    <var-decl name='tuff_watch_signals_' type-id='type-id-448' mangled-name='tuff_watch_signals_' visibility='default' elf-symbol-id='tuff_watch_signals_'/>
    <var-decl name='tuff_with_scalar_' type-id='type-id-268' mangled-name='tuff_with_scalar_' visibility='default' elf-symbol-id='tuff_with_scalar_'/>
    <var-decl name='tuff_wrap_host_' type-id='type-id-286' mangled-name='tuff_wrap_host_' visibility='default' elf-symbol-id='tuff_wrap_host_'/>
    <var-decl name='tuff_xor_' type-id='type-id-226' mangled-name='tuff_xor_' visibility='default' elf-symbol-id='tuff_xor_'/>
    <class-decl name='VkDeviceCreateInfo' is-struct='yes' visibility='default' is-declaration-only='yes' id='type-id-71'/>
    <function-type size-in-bits='64' id='type-id-132'>
      <return type-id='type-id-131'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-168'>
      <parameter type-id='type-id-84'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-84'/>
      <return type-id='type-id-7'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-317'>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-319'>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-321'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-323'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-325'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-327'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-329'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-466'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-331'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-335'>
      <parameter type-id='type-id-145'/>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-333'>
      <parameter type-id='type-id-145'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-337'>
      <parameter type-id='type-id-149'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-339'>
      <parameter type-id='type-id-153'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-341'>
      <parameter type-id='type-id-161'/>
      <parameter type-id='type-id-122'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-405'>
      <parameter type-id='type-id-103'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-151'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-178'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-451'>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-379'>
      <parameter type-id='type-id-90'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-353'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-47'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-445'>
      <parameter type-id='type-id-119'/>
      <parameter type-id='type-id-69'/>
      <parameter type-id='type-id-159'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-159'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-391'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-78'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-397'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-367'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-369'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-409'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-180'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-407'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-176'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-381'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-419'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-371'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-373'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-375'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-343'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-439'>
      <parameter type-id='type-id-116'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-345'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-164'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-447'>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-166'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-110'/>
      <parameter type-id='type-id-97'/>
      <parameter type-id='type-id-27'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-421'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-437'>
      <parameter type-id='type-id-113'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-355'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-347'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-349'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-171'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-383'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-173'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-385'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-174'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-399'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-175'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-351'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-177'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-423'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-179'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-387'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-181'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-441'>
      <parameter type-id='type-id-117'/>
      <parameter type-id='type-id-182'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-389'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-183'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-449'>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-184'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-443'>
      <parameter type-id='type-id-119'/>
      <parameter type-id='type-id-185'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-363'>
      <parameter type-id='type-id-88'/>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-411'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-425'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-377'>
      <parameter type-id='type-id-89'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-401'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-427'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-359'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-413'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-361'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-403'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-172'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-429'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-431'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-114'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-433'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-114'/>
      <parameter type-id='type-id-169'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-435'>
      <parameter type-id='type-id-108'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-357'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-415'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-417'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-393'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-100'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-31'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-365'>
      <parameter type-id='type-id-88'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-395'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-453'>
      <parameter type-id='type-id-27'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-454'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-455'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-456'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-147'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-147'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-457'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-458'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-467'/>
      <return type-id='type-id-115'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-315'>
      <return type-id='type-id-113'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-464'>
      <return type-id='type-id-14'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-305'>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-90'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-187'>
      <parameter type-id='type-id-131'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-307'>
      <parameter type-id='type-id-131'/>
      <parameter type-id='type-id-140'/>
      <return type-id='type-id-90'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-295'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-297'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-155'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-189'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-299'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-155'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-191'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-301'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-291'>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-309'>
      <parameter type-id='type-id-161'/>
      <parameter type-id='type-id-141'/>
      <return type-id='type-id-90'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-193'>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-195'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-131'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-197'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-199'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-201'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-203'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-17'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-287'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-303'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-170'/>
      <return type-id='type-id-89'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-460'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-157'/>
      <return type-id='type-id-116'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-265'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-164'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-205'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-18'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-207'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-209'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-211'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-311'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-95'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-31'/>
      <return type-id='type-id-93'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-213'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-215'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-217'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-221'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-219'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-223'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-225'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-259'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-13'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-275'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-47'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-31'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-227'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-229'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-261'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-111'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-231'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-87'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-233'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-289'>
      <parameter type-id='type-id-104'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-137'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-293'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-88'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-462'>
      <parameter type-id='type-id-93'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-137'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-166'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-166'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-119'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-235'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-143'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-237'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-135'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-239'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-28'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-267'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-269'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-271'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-273'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-7'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-241'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-263'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-111'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-243'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-245'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-253'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-257'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-277'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-247'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-249'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-255'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-14'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-279'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-85'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-251'>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-25'/>
      <parameter type-id='type-id-14'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-281'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-27'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-283'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-285'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-13'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-31'/>
      <return type-id='type-id-25'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-313'>
      <parameter type-id='type-id-90'/>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-11'/>
      <return type-id='type-id-93'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-468'>
      <return type-id='type-id-471'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-186'>
      <parameter type-id='type-id-52'/>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-66'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-469'>
      <parameter type-id='type-id-27'/>
      <return type-id='type-id-471'/>
    </function-type>
    <function-type size-in-bits='64' id='type-id-470'>
      <parameter type-id='type-id-27'/>
      <parameter type-id='type-id-101'/>
      <parameter type-id='type-id-131'/>
      <return type-id='type-id-471'/>
    </function-type>
  </abi-instr>
</abi-corpus>

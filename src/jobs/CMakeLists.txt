raymill_layer(jobs
  SOURCES cone_beam.cpp cone_pass.cpp inspect.cpp narrowed_pass.cpp parallel_axis.cpp parallel_beam.cpp parallel_pass.cpp recon.cpp
    reconstruction.cpp report.cpp steps.cpp value_range.cpp
  USES raymill_center raymill_cluster raymill_cone raymill_correct raymill_engine raymill_io raymill_narrow raymill_options raymill_parallel raymill_pyhst raymill_simulate)
target_link_libraries(raymill_jobs PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(report.cpp PROPERTIES COMPILE_DEFINITIONS RAYMILL_VERSION="${PROJECT_VERSION}")
target_sources(raymill_jobs PRIVATE arrays.cpp bad_rows.cpp correct.cpp correct_pass.cpp)
target_sources(raymill_jobs PRIVATE data.cpp demo.cpp many.cpp)
target_sources(raymill_jobs PRIVATE projector.cpp projector_geometry.cpp projector_pass.cpp)
target_link_libraries(raymill_jobs PUBLIC raymill_project)
target_sources(raymill_jobs PRIVATE center.cpp center_sampler.cpp stated_arc.cpp sweep.cpp sweep_files.cpp)
target_sources(raymill_jobs PRIVATE ranks.cpp ranks_share.cpp resume.cpp resume_terms.cpp)
target_sources(raymill_jobs PRIVATE daemon.cpp)
target_sources(raymill_jobs PRIVATE register.cpp register_base.cpp register_outputs.cpp register_passes.cpp
                                    register_picture.cpp register_simulate.cpp)
target_link_libraries(raymill_jobs PUBLIC raymill_registration)
target_sources(raymill_jobs PRIVATE hog.cpp hog_dispatch.cpp)
target_link_libraries(raymill_jobs PUBLIC raymill_hog)
target_sources(raymill_jobs PRIVATE hog_jobs.cpp hog_stream.cpp hog_worklist.cpp)
target_sources(raymill_jobs PRIVATE browse.cpp browse_scan.cpp)

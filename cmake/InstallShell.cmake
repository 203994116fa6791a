# install_for_shells(MAN DATA): the man page and the completions, under those two folders.
function(install_for_shells man data)
  if(TARGET pixlane-manual)
    install(FILES ${PROJECT_BINARY_DIR}/pixlane.1 DESTINATION ${man}/man1)
  endif()
  install(FILES cli/shell/pixlane.bash DESTINATION ${data}/bash-completion/completions
          RENAME pixlane)
  install(FILES cli/shell/_pixlane DESTINATION ${data}/zsh/site-functions)
  install(FILES cli/shell/pixlane.fish DESTINATION ${data}/fish/vendor_completions.d)
endfunction()
